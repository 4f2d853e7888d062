#pragma once

#include <atomic>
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
    /// The launch, counted from 1, at which the device fails for good. None if 0.
    Index failing_launch = 0;
  };

  EmuDevice(const std::string& name, const Options& options);

  Memory& memory() override { return memory_; }
  void run(const Task& task, const Launch& launch) override;

 private:
  /// On an injected clock, a copy takes what the device's link says.
  class PrivateMemory final : public HeapMemory {
   public:
    PrivateMemory(EmuDevice& device, Index capacity)
        : HeapMemory(device.name(), capacity), device_(device) {}

    void upload(Address to, const void* from, Index bytes) override;
    void download(void* to, Address from, Index bytes) override;

   private:
    EmuDevice& device_;
  };

  static Speeds speeds_for(const Options& options);

  Options options_;
  PrivateMemory memory_;
  std::atomic<Index> launches_ = 0;
};

}  // namespace abreast::detail
