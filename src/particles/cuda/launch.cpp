#include <cstring>

#include "devices/cuda/cuda_device.h"
#include "particles/program.h"

namespace abreast::detail {
namespace {

void run_on_gpu(const ProgramRun& run, const Launch& launch) {
  const CudaDevice::Turn turn(launch);
  const std::string& source = run.program.gpu_source;
  const Extent& extent = run.extent;
  std::vector<std::int64_t> words(divide_up(std::ssize(run.arguments), sizeof(std::int64_t)));
  std::memcpy(words.data(), run.arguments.data(), run.arguments.size());
  turn.launch(turn.function(source, [&]() -> const std::string& { return source; }),
              {.blocks = divide_up(extent.gpu_threads, extent.gpu_block),
               .threads = extent.gpu_block,
               .shared_bytes = extent.gpu_shared_bytes},
              words);
}

[[maybe_unused]] const bool registered = program_runners.add(DeviceKind::cuda, run_on_gpu);

}  // namespace
}  // namespace abreast::detail
