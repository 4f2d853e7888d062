#pragma once

#include <span>
#include <string>
#include <string_view>

#include "devices/task.h"
#include "kernels/numbers.h"

namespace abreast::detail {

/// Does some items of a work, whose struct `arguments` points to.
using ItemLoop = void (*)(const void* arguments, kernels::int64 begin, kernels::int64 end);

/// The code of a work, for each kind of device.
struct Program {
  ItemLoop loop = nullptr;
  std::string gpu_source;
};

/// For a struct of cuda/traversals.h, which may name something in `definitions`.
std::string gpu_source_of(std::string_view traversal, std::string_view definitions = {});

/// How a launch is cut up.
struct Extent {
  Index items = 0;
  Index least_items = 1;  ///< that are worth a thread of the CPU
  Index gpu_threads = 0;
  int gpu_block = 256;
  int gpu_shared_bytes = 0;
};

/// One launch of a program. Its arguments hold their own addresses, so it has no `Argument`s.
class ProgramRun final : public Task {
 public:
  ProgramRun(const Program& program, std::span<const std::byte> arguments, const Extent& extent)
      : program(program), arguments(arguments), extent(extent) {}

  std::string name() const override { return "particles"; }
  void run(const Launch& launch) const override;

  const Program& program;
  const std::span<const std::byte> arguments;
  const Extent extent;
};

extern Runners<ProgramRun> program_runners;

}  // namespace abreast::detail
