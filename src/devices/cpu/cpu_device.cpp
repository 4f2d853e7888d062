#include "devices/cpu/cpu_device.h"

#include <fmt/format.h>

#include <algorithm>

#include "devices/cpu/tile_loops.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

class PastMoment final : public Moment {
 public:
  explicit PastMoment(double seconds) : seconds_(seconds) {}

  bool has_come() const override { return true; }
  double seconds_since(const Moment& earlier) const override {
    return seconds_ - static_cast<const PastMoment&>(earlier).seconds_;
  }

 private:
  double seconds_;
};

}  // namespace

// A typical core: 2.5 GHz, two multiply-add units, and 10 GB/s until the memory bus is full.
Speeds CpuDevice::estimate_speeds(int threads, double slowdown) {
  const double float64_rate = threads * 2.5e9 * 4 * (tile_loops().vector_bytes / 8.0) / slowdown;
  return {.bandwidth = std::min(threads * 10e9, 100e9) / slowdown,
          .float32_rate = 2 * float64_rate,
          .float64_rate = float64_rate,
          .link = {.bandwidth = 10e9},
          .launch_seconds = 0.5e-6,
          .chunk_bytes = 512 * KiB};
}

CpuDevice::CpuDevice(int threads)
    : Device("cpu", DeviceKind::cpu,
             fmt::format("{} thread{}, {}", threads, threads == 1 ? "" : "s", tile_loops().name),
             estimate_speeds(threads, 1)),
      pool_(threads) {}

void CpuDevice::run(const Task& task, const Launch& launch) {
  Device::run(task, launch);
  if (clock_) advance_clock(clock_(task, launch));
}

std::unique_ptr<Moment> CpuDevice::now() {
  static const Stopwatch since_start;
  return std::make_unique<PastMoment>(clock_ ? injected_seconds_.load() : since_start.seconds());
}

}  // namespace abreast::detail
