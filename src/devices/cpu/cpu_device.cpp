#include "devices/cpu/cpu_device.h"

#include <algorithm>

#include "devices/cpu/tile_loops.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// A typical core: 2.5 GHz, two multiply-add units, and 10 GB/s until the memory bus is full.
Speeds estimate_speeds(int threads, double slowdown) {
  const double float64_rate = threads * 2.5e9 * 4 * (tile_loops().vector_bytes / 8.0) / slowdown;
  return {.bandwidth = std::min(threads * 10e9, 100e9) / slowdown,
          .float32_rate = 2 * float64_rate,
          .float64_rate = float64_rate,
          .link_bandwidth = 10e9,
          .launch_seconds = 0.5e-6,
          .cache_bytes = 512 * KiB};
}

}  // namespace

CpuDevice::CpuDevice(std::string name, int threads, double slowdown)
    : Device(std::move(name), DeviceKind::cpu, estimate_speeds(threads, slowdown)),
      pool_(threads) {}

}  // namespace abreast::detail
