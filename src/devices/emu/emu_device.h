#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "devices/cpu/cpu_device.h"

namespace abreast::detail {

/// The CPU's code behind private memory, so that any machine can test splits and transfers.
class EmuDevice final : public CpuDevice {
 public:
  struct Options {
    int threads = 1;
    Index memory = 0;
    double slowdown = 1;
    /// The launch, counted from 1, that fails. None if 0.
    Index failing_launch = 0;
  };

  EmuDevice(const std::string& name, const Options& options)
      : CpuDevice(name, options.threads, options.slowdown),
        options_(options),
        memory_(name, options.memory) {}

  Memory& memory() override { return memory_; }
  void run(const Task& task, const Launch& launch) override;

 private:
  Options options_;
  HeapMemory memory_;
  std::atomic<Index> launches_ = 0;
};

}  // namespace abreast::detail
