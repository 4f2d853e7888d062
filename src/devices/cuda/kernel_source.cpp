#include "devices/cuda/kernel_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

#include "devices/op_table.h"
#include "support/disk_cache.h"
#include "support/file.h"
#include "support/layout.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;

/// 64-bit arithmetic is several times slower. The margin lets indices run a little past the end.
int index_bits(Index count, std::span<const Argument> arguments) {
  for (const Argument& argument : arguments)
    count = std::max(count, reach(*argument.layout, 0, 0).size());
  return count < (Index{1} << 31) ? 32 : 64;
}

/// The multiplier and the shift of an `Extent`, by Granlund and Montgomery's method.
std::int64_t divider_for(Index extent) {
  const auto divisor = static_cast<std::uint64_t>(std::min(extent, Index{1} << 31));
  const std::uint64_t shift = std::bit_width(divisor - 1);
  const std::uint64_t multiplier = (((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1;
  return static_cast<std::int64_t>(shift << 32 | multiplier);
}

/// Elementary functions of float64 are hundreds of instructions each.
bool compiles_slowly(const Kernel& kernel) {
  return std::ranges::any_of(kernel.code, [&](const Instruction& instruction) {
    return instruction.code == Code::apply && info(instruction.op).cost >= 20 &&
           itemsize(instruction.dtype) >= 8;
  });
}

std::string operand_of_traversal(const Instruction& instruction) {
  const std::string_view type = type_name(instruction.dtype);
  const int slot = instruction.slot;
  if (instruction.code == Code::constant) return fmt::format("in.constant<{}>({})", type, slot);
  if (instruction.code == Code::position) return fmt::format("in.start[{0}] + at[{0}]", slot);
  if (instruction.code == Code::turn) return fmt::format("in.constant<Turns>({})", slot);
  if (instruction.code == Code::call) return fmt::format("&in.element<char>({}, 0)", slot);
  const std::string jump =
      instruction.code == Code::gather ? fmt::format(" + v{}", instruction.inputs[0]) : "";
  return fmt::format("in.element<{0}>({1}, at[{1}]{2})", type, slot, jump);
}

}  // namespace

std::int64_t start_of(const Argument& argument, Address first) {
  const bool counts_positions = argument.origin.memory == nullptr;
  return counts_positions ? argument.layout->offset : static_cast<std::int64_t>(first);
}

void append_constants(Words& words, const Kernel& kernel) {
  for (const Constant& constant : kernel.constants) {
    for (const std::uint64_t word : constant) words.push_back(static_cast<std::int64_t>(word));
  }
}

void append_space(Words& words, const IndexSpace& space, std::size_t arguments) {
  for (const Index& extent : space.extents()) {
    words.push_back(extent);
    words.push_back(&extent == space.extents().begin() ? 0 : divider_for(extent));
  }
  for (std::size_t axis = 0; axis < space.rank(); ++axis) {
    for (std::size_t i = 0; i < arguments; ++i) words.push_back(space.stride(i, axis));
  }
  words.push_back(0);
}

GpuCall::GpuCall(const Kernel& kernel, const Launch& launch, Index members)
    : kernel_(kernel), arguments_(launch.arguments) {
  variant_.has_members = members > 1 ? 1 : 0;
  if (kernel.reduction) {
    prepare_reduction(*kernel.reduction, launch, members);
  } else if (kernel.scatter) {
    prepare_scatter(*kernel.scatter, launch);
  } else if (kernel.is_gram) {
    prepare_gram(launch);
  } else {
    prepare_map(launch);
  }
  if (members > 1) words_.push_back(0);
}

void GpuCall::add_operands(std::span<const Argument> arguments, Address output) {
  variant_.arguments = static_cast<int>(arguments.size());
  for (const Argument& argument : arguments)
    words_.push_back(start_of(argument, argument.address()));
  words_.push_back(static_cast<std::int64_t>(output));
  append_constants(words_, kernel_);
  words_.push_back(0);
}

Words GpuCall::table_of(const Members& members) const {
  Words table;
  for (Index member = 0; member < members.size(); ++member) {
    const std::span<const Address> addresses = members.addresses_of(member);
    for (std::size_t i = 0; i < addresses.size(); ++i)
      table.push_back(start_of(arguments_[i], addresses[i]));
    if (!kernel_.reduction) table.push_back(0);
    append_constants(table, static_cast<const Kernel&>(*members.tasks[member]));
    table.push_back(0);
  }
  return table;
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
  const auto reads_table = [](const Instruction& one) {
    return one.routine != nullptr && one.routine->has_table();
  };
  if (kernel_.code.size() > 24 || compiles_slowly(kernel_) || kernel_.loop() != nullptr ||
      std::ranges::any_of(kernel_.code, reads_table))
    variant_.per_thread = 1;
  variant_.rank = static_cast<int>(space.rank());
  variant_.index_bits = index_bits(space.size(), arguments_);
  threads_ =
      round_up(share.size(), Index{variant_.threads} * variant_.per_thread) / variant_.per_thread;
}

void GpuCall::prepare_reduction(const Reduction& reduction, const Launch& launch, Index members) {
  const ReductionGeometry geometry(reduction, launch);
  const IndexSpace kept(geometry.inputs, geometry.shape, geometry.kept_axes);
  const IndexSpace reduced(geometry.inputs, geometry.shape, geometry.reduced_axes);
  const auto span = static_cast<Index>(
      std::bit_ceil(static_cast<std::uint64_t>(std::min(reduction.block, geometry.length))));
  const Index lanes = reduction.along ? std::clamp<Index>(span / variant_.per_thread, 1, 32) : 1;
  // With a warp for each of a few long blocks, most of the card would idle.
  const bool is_wide = span > Reduction::longest_block_along ||
                       (span >= 1024 && members * geometry.outputs.size() < 2048);
  if (span > Reduction::longest_block_along) variant_.threads = 1024;
  const Index warps = is_wide ? variant_.threads / 32 : 1;
  add_operands(geometry.inputs, launch.arguments.back().address());
  add_space(kept);
  add_space(reduced);
  for (const Index word :
       {geometry.outputs.begin, geometry.outputs.end, geometry.length, reduction.block,
        geometry.blocks, geometry.inner, lanes, span / warps, warps}) {
    words_.push_back(word);
  }

  variant_.rank = static_cast<int>(kept.rank());
  variant_.reduced_rank = static_cast<int>(reduced.rank());
  variant_.index_bits =
      index_bits(std::max(kept.size() * geometry.blocks, geometry.length), geometry.inputs);
  threads_ = geometry.outputs.size() * lanes * warps;
}

void GpuCall::prepare_gram(const Launch& launch) {
  const std::span<const Argument> inputs = launch.arguments.first(launch.arguments.size() - 1);
  const auto space = IndexSpace::leading(inputs, inputs[0].layout->shape, 1);
  add_operands(inputs, launch.arguments.back().address());
  add_space(space);
  for (const Index word : {launch.rows.begin, Kernel::gram_block, space.size()})
    words_.push_back(word);
  variant_.rank = 1;
  variant_.index_bits = index_bits(space.size(), inputs);
  threads_ = launch.rows.size() * variant_.threads;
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
  variant_.index_bits = index_bits(geometry.space.size(), geometry.inputs);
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
  if (kernel_.is_gram) return "Gram<Formula>";
  if (!kernel_.scatter) return "Map<Formula>";
  constexpr const char* names[] = {"", "any_order", "by_vote", "in_order"};
  return fmt::format("Scatter<Formula, Clashes::{}, {}>", names[static_cast<int>(variant_.clashes)],
                     variant_.adds != 0);
}

std::string GpuCall::key() const {
  std::string key;
  append_bytes(key, &variant_, 1);
  append_code(key, kernel_);
  if (kernel_.reduction) key += info(kernel_.reduction->op).name;
  if (kernel_.is_gram) key += "gram";
  return key;
}

std::string GpuCall::source() const {
  const std::string body = statements_of(kernel_, "v", &operand_of_traversal);
  std::string fields;
  std::string values;
  std::string stores;
  const std::size_t count = kernel_.results.size();
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view type = type_name(kernel_.code[kernel_.results[i]].dtype);
    fields += fmt::format(" {} r{};", type, i);
    values += fmt::format("{}v{}", i == 0 ? "" : ", ", kernel_.results[i]);
    if (!kernel_.is_map()) continue;
    stores += fmt::format("    in.element<{0}>({1}, at[{1}]) = results.r{2};\n", type,
                          variant_.arguments - count + i, i);
  }
  // To fill a multiprocessor with threads, the compiler would make a loop's constants anew each
  // turn.
  const std::string bounds =
      fmt::format("{}{}", variant_.threads, kernel_.loop() != nullptr ? ", 2" : "");
  return fmt::format(
      R"(#include "devices/cuda/traversals.h"
{includes}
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

extern "C" __global__ void __launch_bounds__({bounds}) run(const {traversal} work) {{
  static_assert(sizeof work == {words} * sizeof(int64));
  work.run(work.operands);
}}

}}
)",
      fmt::arg("includes", includes_of(kernel_)), fmt::arg("threads", variant_.threads),
      fmt::arg("per_thread", variant_.per_thread), fmt::arg("arguments", variant_.arguments),
      fmt::arg("rank", variant_.rank), fmt::arg("reduced_rank", variant_.reduced_rank),
      fmt::arg("index_bits", variant_.index_bits), fmt::arg("constants", kernel_.constants.size()),
      fmt::arg("fields", fields), fmt::arg("body", body), fmt::arg("values", values),
      fmt::arg("stores", stores),
      fmt::arg("traversal", variant_.has_members != 0 ? "Each<" + traversal() + ">" : traversal()),
      fmt::arg("bounds", bounds), fmt::arg("words", words_.size()));
}

std::string source_of_work(std::string_view header, std::string_view work) {
  return fmt::format(R"(#include "{}"
using namespace abreast::kernels;
extern "C" __global__ void run(const {} work) {{ work.run(); }}
)",
                     header, work);
}

void dump_source(const std::string& source) {
  const std::filesystem::path& folder = settings().dump_kernels;
  const std::filesystem::path path = folder / (digest(source) + ".cu");
  if (std::filesystem::exists(path)) return;
  std::filesystem::create_directories(folder);
  write_file(path, source, /*durable=*/false);
}

}  // namespace abreast::detail
