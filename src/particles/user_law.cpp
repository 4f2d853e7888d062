// Runs a user's law: compiled for a GPU, and on the CPU interpreted or compiled.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <ranges>

#include "devices/cpu/host_compiler.h"
#include "devices/cpu/tile_loops.h"
#include "devices/kernel_text.h"
#include "particles/loops.h"
#include "particles/traced_law.h"
#include "support/preparation.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;

class Interpreter final : public LawInterpreter {
 public:
  explicit Interpreter(Kernel kernel) : kernel_(std::move(kernel)), steps_(kernel_.code.size()) {
    for (const auto& [instruction, step] : std::views::zip(kernel_.code, steps_)) {
      const Index bytes = itemsize(instruction.dtype);
      for (Index lane = 0; instruction.code == Code::constant && lane < most_lanes; ++lane)
        std::memcpy(&step.constant[lane * bytes], kernel_.constants[instruction.slot].data(),
                    bytes);
      if (instruction.code == Code::apply)
        step.loop = tile_loops().apply(instruction.op, kernel_.source_type(instruction));
      if (instruction.code == Code::convert)
        step.loop = tile_loops().convert(instruction.dtype, kernel_.source_type(instruction));
    }
  }

  void run(const void* const* inputs, void* const* outputs, Index lanes) const override {
    thread_local std::vector<Slot> slots;
    slots.resize(steps_.size());
    for (const auto& [instruction, step, slot] : std::views::zip(kernel_.code, steps_, slots)) {
      if (step.loop == nullptr) {
        slot.value =
            instruction.code == Code::load ? inputs[instruction.slot] : step.constant.data();
        continue;
      }
      std::array<const void*, 3> operands = {};
      for (std::size_t k = 0; k < instruction.input_count; ++k)
        operands[k] = slots[instruction.inputs[k]].value;
      step.loop(slot.room.data(), operands.data(), lanes);
      slot.value = slot.room.data();
    }
    for (std::size_t k = 0; k < kernel_.results.size(); ++k) {
      const std::size_t result = kernel_.results[k];
      std::memcpy(outputs[k], slots[result].value, lanes * itemsize(kernel_.code[result].dtype));
    }
  }

 private:
  static constexpr Index most_lanes = 16;
  using Room = std::array<std::byte, most_lanes * sizeof(double)>;

  struct Step {
    Room constant = {};
    TileLoop loop = nullptr;
  };
  struct Slot {
    Room room;
    const void* value;
  };

  Kernel kernel_;
  std::vector<Step> steps_;
};

/// Null while the source is not worth compiling, and if it cannot be compiled.
ItemLoop compiled_loop(const std::string& source, double pairs) {
  // So many take the interpreter about as long as the compiler takes.
  constexpr double least_pairs = 5e7;
  struct Entry {
    ItemLoop loop = nullptr;
    double pairs = 0;
  };
  // Forks wait for jobs on particles, so a child never finds this locked.
  static auto* const mutex = new std::mutex;
  static auto* const entries = new std::map<std::string, Entry>;
  const std::scoped_lock lock(*mutex);
  const auto [place, is_new] = entries->try_emplace(source);
  Entry& entry = place->second;
  entry.pairs += pairs;
  const bool is_due = entry.pairs >= least_pairs || (settings().repeatable && is_new);
  if (entry.loop != nullptr || !(is_new || is_due)) return entry.loop;
  try {
    const Preparing preparing;
    const void* found = (is_due ? compile_for_host : find_compiled)(source, "loop");
    if (found != nullptr) entry.loop = *static_cast<const ItemLoop*>(found);
  } catch (const Error& error) {
    fmt::print(stderr, "abreast: a pair law is interpreted, which is slower, since {}\n",
               error.what());
    entry.pairs = -std::numeric_limits<double>::infinity();
  }
  return entry.loop;
}

class UserCode {
 public:
  UserCode(TracedLaw traced, double cutoff)
      : text_(traced, std::isfinite(cutoff)), interpreter_(std::move(traced.kernel)) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      for (const Op op : text_.helpers) helpers_[dtype].push_back(tile_loops().apply(op, dtype));
    }
  }

  const std::vector<double>& constants() const { return text_.constants; }

  Law::Code code_for(const Law::Request& request) const {
    const DType dtype = request.worker.dtype();
    const bool goes_through_all = request.traversal != Traversal::lists;
    const std::string law =
        fmt::format("UserLaw<{}, {}, Terms>", to_string(dtype), request.measures);
    Law::Code code = {{nullptr, gpu_source_of(request, law, text_.text)}};
    if (request.worker.is_on_gpu()) return code;
    code.program.loop =
        compiled_loop(fmt::format(R"({}#include "particles/cpu/traversals.h"
{}using namespace abreast::kernels;
void (*loop)(const void*, int64, int64) = go_through_{}<{}, {}>;
)",
                                  inexact_mark, text_.text, goes_through_all ? "all" : "lists",
                                  to_string(dtype), law),
                      request.pairs);
    if (code.program.loop != nullptr) {
      if (helpers_.contains(dtype))
        code.helper = static_cast<const void*>(helpers_.at(dtype).data());
    } else {
      const ParticleLoops& loops = particle_loops(dtype);
      code.program.loop = (goes_through_all ? loops.interpreted_all
                                            : loops.interpreted_lists)[request.measures ? 1 : 0];
      code.helper = static_cast<const LawInterpreter*>(&interpreter_);
    }
    return code;
  }

 private:
  LawText text_;
  Interpreter interpreter_;
  std::map<DType, std::vector<TileLoop>> helpers_;
};

}  // namespace

Law law_of(TracedLaw traced, double cutoff) {
  const auto operations = static_cast<double>(12 + traced.kernel.cost());
  const auto code = std::make_shared<const UserCode>(std::move(traced), cutoff);
  std::vector<double> constants = {cutoff * cutoff};
  constants.append_range(code->constants());
  return {std::move(constants), operations,
          [=](const Law::Request& request) { return code->code_for(request); }};
}

}  // namespace abreast::detail
