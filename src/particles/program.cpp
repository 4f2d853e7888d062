#include "particles/program.h"

#include <fmt/format.h>

#include "devices/cuda/kernel_source.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

void run_on_cpu(const ProgramRun& run, const Launch& launch) {
  for_each_piece(launch.device, {0, run.extent.items}, run.extent.least_items, [&](Range piece) {
    run.program.loop(run.arguments.data(), piece.begin, piece.end);
  });
}

}  // namespace

std::string gpu_source_of(std::string_view traversal, std::string_view definitions) {
  constexpr std::string_view header = "particles/cuda/traversals.h";
  return fmt::format("{}#include \"{}\"\n{}{}", inexact_mark, header, definitions,
                     source_of_work(header, traversal));
}

constinit Runners<ProgramRun> program_runners(run_on_cpu);

void ProgramRun::run(const Launch& launch) const {
  if (!settings().dump_kernels.empty()) dump_source(program.gpu_source);
  program_runners(*this, launch);
}

}  // namespace abreast::detail
