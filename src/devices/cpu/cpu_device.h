#pragma once

#include <string>

#include "devices/cpu/thread_pool.h"
#include "devices/device.h"

namespace abreast::detail {

/// Runs tasks at once, on the calling thread and a pool.
class CpuDevice : public Device {
 public:
  CpuDevice(std::string name, int threads) : CpuDevice(std::move(name), threads, 1) {}

  Memory& memory() override { return host_memory(); }
  int workers() const override { return pool_.available(); }
  void for_each(Index count, FunctionRef<void(Index)> body) override {
    pool_.for_each(count, body);
  }

 protected:
  CpuDevice(std::string name, int threads, double slowdown);

 private:
  ThreadPool pool_;
};

}  // namespace abreast::detail
