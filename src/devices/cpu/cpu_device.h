#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "devices/cpu/thread_pool.h"
#include "devices/device.h"

namespace abreast::detail {

/// Runs tasks at once, on the calling thread and a pool.
class CpuDevice : public Device {
 public:
  /// Says how many seconds a launch is to count for.
  using Clock = std::function<double(const Task&, const Launch&)>;

  explicit CpuDevice(int threads);

  Memory& memory() override { return host_memory(); }
  void run(const Task& task, const Launch& launch) override;
  std::unique_ptr<Moment> now() override;
  int workers() const override { return pool_.available(); }
  void for_each(Index count, FunctionRef<void(Index)> body) override {
    pool_.for_each(count, body);
  }

  /// For tests, while the device is idle: its time then passes only as `clock` says.
  void inject_clock(Clock clock) { clock_ = std::move(clock); }
  /// Does nothing to a real clock.
  void advance_clock(double seconds) { injected_seconds_ += seconds; }

 protected:
  CpuDevice(std::string name, int threads, const Speeds& speeds)
      : Device(std::move(name), DeviceKind::cpu, "", speeds), pool_(threads) {}

  static Speeds estimate_speeds(int threads, double slowdown);
  bool has_injected_clock() const { return clock_ != nullptr; }

 private:
  ThreadPool pool_;
  Clock clock_;
  std::atomic<double> injected_seconds_ = 0;
};

}  // namespace abreast::detail
