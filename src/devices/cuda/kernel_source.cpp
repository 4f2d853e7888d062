#include "devices/cuda/kernel_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "devices/op_table.h"
#include "support/disk_cache.h"
#include "support/file.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;

std::string_view type_name(DType dtype) {
  return dtype == DType::boolean ? "boolean" : to_string(dtype);
}

/// 64-bit division is several times slower. The margin lets indices run a little past the end.
int index_bits(Index count) { return count < (Index{1} << 31) ? 32 : 64; }

std::string expression(const Kernel& kernel, const Instruction& instruction) {
  const std::string_view type = type_name(instruction.dtype);
  const int slot = instruction.slot;
  const int first = instruction.inputs[0];
  switch (instruction.code) {
    case Code::constant:
      return fmt::format("in.constant<{}>({})", type, slot);
    case Code::load:
      return fmt::format("in.element<{0}>({1}, at[{1}])", type, slot);
    case Code::position:
      return fmt::format("in.start[{0}] + at[{0}]", slot);
    case Code::gather:
      return fmt::format("in.element<{0}>({1}, at[{1}] + v{2})", type, slot, first);
    case Code::convert:
      return fmt::format("convert<{}>(v{})", type, first);
    case Code::apply:
      break;
  }
  std::string inputs = fmt::format("v{}", first);
  for (std::size_t k = 1; k < instruction.input_count; ++k) {
    inputs += fmt::format(", v{}", instruction.inputs[k]);
  }
  return fmt::format("op::{}::apply<{}>({})", info(instruction.op).name,
                     type_name(kernel.source_type(instruction)), inputs);
}

template <class T>
void append_bytes(std::string& text, const T* items, std::size_t count) {
  static_assert(std::has_unique_object_representations_v<T>);
  text.append(reinterpret_cast<const char*>(&count), sizeof count);
  text.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

}  // namespace

GpuCall::GpuCall(const Kernel& kernel, const Launch& launch) : kernel_(kernel) {
  if (kernel.reduction) {
    prepare_reduction(*kernel.reduction, launch);
  } else if (kernel.scatter) {
    prepare_scatter(*kernel.scatter, launch);
  } else {
    prepare_map(launch);
  }
}

void GpuCall::add_operands(std::span<const Argument> arguments) {
  variant_.arguments = static_cast<int>(arguments.size());
  for (const Argument& argument : arguments) {
    const bool counts_positions = argument.origin.memory == nullptr;
    words_.push_back(counts_positions ? argument.layout->offset
                                      : static_cast<std::int64_t>(argument.address()));
  }
  words_.push_back(0);
  for (const Constant& constant : kernel_.constants) {
    for (const std::uint64_t word : constant) words_.push_back(static_cast<std::int64_t>(word));
  }
  words_.push_back(0);
}

void GpuCall::add_space(const IndexSpace& space) {
  for (const Index extent : space.extents()) words_.push_back(extent);
  for (std::size_t axis = 0; axis < space.rank(); ++axis) {
    for (int i = 0; i < variant_.arguments; ++i) words_.push_back(space.stride(i, axis));
  }
  words_.push_back(0);
}

void GpuCall::prepare_map(const Launch& launch) {
  const Layout& output = *launch.arguments.back().layout;
  const auto space = IndexSpace::leading(launch.arguments, output.shape, output.rank());
  const Range share = space.flat_rows(launch);
  add_operands(launch.arguments);
  add_space(space);
  words_.push_back(share.begin);
  words_.push_back(share.end);

  // Several elements a thread keep enough loads in flight. A long formula hides the wait anyway,
  // and would only take longer to compile.
  if (kernel_.code.size() > 24) variant_.per_thread = 1;
  variant_.rank = static_cast<int>(space.rank());
  variant_.index_bits = index_bits(space.size());
  threads_ =
      round_up(share.size(), Index{threads_per_block} * variant_.per_thread) / variant_.per_thread;
}

void GpuCall::prepare_reduction(const Reduction& reduction, const Launch& launch) {
  const ReductionGeometry geometry(reduction, launch);
  const IndexSpace kept(geometry.inputs, geometry.shape, geometry.kept_axes);
  const IndexSpace reduced(geometry.inputs, geometry.shape, geometry.reduced_axes);
  const auto span = static_cast<Index>(
      std::bit_ceil(static_cast<std::uint64_t>(std::min(reduction.block, geometry.length))));
  const Index lanes = reduction.along ? std::clamp<Index>(span / variant_.per_thread, 1, 32) : 1;
  add_operands(geometry.inputs);
  add_space(kept);
  add_space(reduced);
  const auto output = static_cast<Index>(launch.arguments.back().address());
  for (const Index word : {geometry.outputs.begin, geometry.outputs.end, output, geometry.length,
                           reduction.block, geometry.blocks, geometry.inner, lanes}) {
    words_.push_back(word);
  }

  variant_.rank = static_cast<int>(kept.rank());
  variant_.reduced_rank = static_cast<int>(reduced.rank());
  variant_.index_bits = index_bits(std::max(kept.size() * geometry.blocks, geometry.length));
  threads_ = geometry.outputs.size() * lanes;
}

void GpuCall::prepare_scatter(const Scatter& scatter, const Launch& launch) {
  const ScatterGeometry geometry(kernel_, launch, launch.rows);
  const Argument& destination = launch.arguments.back();
  window_ = geometry.window;
  add_operands(geometry.inputs);
  add_space(geometry.space);
  for (const Index word :
       {geometry.flat.begin, geometry.flat.end, static_cast<Index>(destination.address()),
        window_.begin, window_.end, Index{0}, Index{0}}) {
    words_.push_back(word);
  }

  variant_.clashes = Clashes::any_order;
  if (scatter.adds) {
    const DType dtype = destination.layout->dtype;
    const bool order_shows = is_floating(dtype) && !scatter.any_order;
    // There are no atomic additions of 8 or 16 bits.
    if (itemsize(dtype) < 4 || (order_shows && settings().repeatable))
      variant_.clashes = Clashes::in_order;
  } else if (!scatter.any_order) {
    // A few indices are done before a vote's three launches would be.
    variant_.clashes = geometry.flat.size() <= 256 ? Clashes::in_order : Clashes::by_vote;
  }
  variant_.adds = scatter.adds ? 1 : 0;
  variant_.rank = static_cast<int>(geometry.space.rank());
  variant_.index_bits = index_bits(geometry.space.size());
  threads_ = geometry.flat.size();
  if (variant_.clashes == Clashes::in_order) threads_ = std::min<Index>(32 * threads_, 1 << 15);
}

void GpuCall::prepare_vote(Range offsets, Address votes, int pass) {
  std::ranges::copy(
      std::array<Index, 4>{offsets.begin, offsets.end, static_cast<Index>(votes), pass},
      words_.end() - 4);
}

std::string GpuCall::traversal() const {
  if (kernel_.reduction)
    return fmt::format("Reduce<Formula, op::{}>", info(kernel_.reduction->op).name);
  if (!kernel_.scatter) return "Map<Formula>";
  constexpr const char* names[] = {"", "any_order", "by_vote", "in_order"};
  return fmt::format("Scatter<Formula, Clashes::{}, {}>", names[static_cast<int>(variant_.clashes)],
                     variant_.adds != 0);
}

std::string GpuCall::key() const {
  std::string key;
  append_bytes(key, &variant_, 1);
  append_bytes(key, kernel_.code.data(), kernel_.code.size());
  append_bytes(key, kernel_.results.data(), kernel_.results.size());
  if (kernel_.reduction) key += info(kernel_.reduction->op).name;
  return key;
}

std::string GpuCall::source() const {
  std::string body;
  for (std::size_t i = 0; i < kernel_.code.size(); ++i) {
    const Instruction& instruction = kernel_.code[i];
    body += fmt::format("    const {} v{} = {};\n", type_name(instruction.dtype), i,
                        expression(kernel_, instruction));
  }
  std::string fields;
  std::string values;
  std::string stores;
  const std::size_t count = kernel_.results.size();
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view type = type_name(kernel_.code[kernel_.results[i]].dtype);
    fields += fmt::format(" {} r{};", type, i);
    values += fmt::format("{}v{}", i == 0 ? "" : ", ", kernel_.results[i]);
    if (kernel_.reduction || kernel_.scatter) continue;
    stores += fmt::format("    in.element<{0}>({1}, at[{1}]) = results.r{2};\n", type,
                          variant_.arguments - count + i, i);
  }
  return fmt::format(
      R"(#include "devices/cuda/traversals.h"

namespace abreast::kernels {{

struct Formula {{
  static constexpr int threads = {threads}, per_thread = {per_thread};
  static constexpr int arguments = {arguments}, rank = {rank}, reduced_rank = {reduced_rank};
  using Index = uint{index_bits};
  using Inputs = Operands<arguments, {constants}>;
  struct Results {{{fields} }};

  static __forceinline__ Results evaluate(const Inputs& in, const int64* at) {{
{body}    return {{{values}}};
  }}
  static __forceinline__ void store(const Inputs& in, const int64* at, const Results& results) {{
{stores}  }}
}};

extern "C" __global__ void __launch_bounds__({threads}) run(const {traversal} work) {{
  static_assert(sizeof work == {words} * sizeof(int64));
  work.run();
}}

}}
)",
      fmt::arg("threads", threads_per_block), fmt::arg("per_thread", variant_.per_thread),
      fmt::arg("arguments", variant_.arguments), fmt::arg("rank", variant_.rank),
      fmt::arg("reduced_rank", variant_.reduced_rank), fmt::arg("index_bits", variant_.index_bits),
      fmt::arg("constants", kernel_.constants.size()), fmt::arg("fields", fields),
      fmt::arg("body", body), fmt::arg("values", values), fmt::arg("stores", stores),
      fmt::arg("traversal", traversal()), fmt::arg("words", words_.size()));
}

void dump_source(const Kernel& kernel, const Launch& launch, const std::filesystem::path& folder) {
  const std::string source = GpuCall(kernel, launch).source();
  const std::filesystem::path path = folder / (digest(source) + ".cu");
  if (std::filesystem::exists(path)) return;
  std::filesystem::create_directories(folder);
  OutputFile file(path);
  file.write(source);
  file.commit(/*durable=*/false);
}

}  // namespace abreast::detail
