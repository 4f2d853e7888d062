#include "counting/compaction.h"

#include "devices/cuda/cuda_device.h"

namespace abreast::detail {
namespace {

// A warp takes a chunk.
constexpr const char* source = R"(
  #include "kernels/numbers.h"
  using namespace abreast::kernels;
  struct Work { const bool* mask; const int64* before; int64* list; int64 size, chunk, begin, end; };
  extern "C" __global__ void run(const Work w) {
    const int64 chunk = (int64(blockIdx.x) * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (chunk * w.chunk >= w.size) return;
    int64 row = w.before[chunk];
    if (max(row, w.begin) >= min(w.before[chunk + 1], w.end)) return;
    #pragma unroll 8
    for (int done = 0; done < int(w.chunk); done += 32) {
      const int64 i = chunk * w.chunk + done + lane;
      const bool found = i < w.size && w.mask[i];
      const uint32 finders = __ballot_sync(~0U, found);
      const int64 own = row + __popc(finders & ((1U << lane) - 1));
      if (found && own >= w.begin && own < w.end) w.list[own] = i;
      row += __popc(finders);
    }
  })";

void run_compaction(const Compaction& /*task*/, const Launch& launch) {
  const auto address = [&](std::size_t i) {
    return static_cast<Index>(launch.arguments[i].address());
  };
  const Index size = launch.arguments[0].layout->shape[1];
  const Index work[] = {address(0),        address(1),        address(2),     size,
                        Compaction::chunk, launch.rows.begin, launch.rows.end};
  constexpr int threads = 128;
  const CudaDevice::Turn turn(launch);
  turn.launch(turn.function("compaction", [] { return std::string(source); }),
              {divide_up(size, Compaction::chunk * (threads / 32)), threads}, work);
}

[[maybe_unused]] const bool registered = compaction_runners.add(DeviceKind::cuda, run_compaction);

}  // namespace
}  // namespace abreast::detail
