#include "devices/emu/emu_device.h"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "devices/task.h"
#include "support/units.h"

namespace abreast::detail {

// Small steps and copies are as dear as on a GPU.
Speeds EmuDevice::speeds_for(const Options& options) {
  Speeds speeds = estimate_speeds(options.threads, options.slowdown);
  speeds.link.latency = speeds.launch_seconds = 5e-6;
  return speeds;
}

EmuDevice::EmuDevice(const std::string& name, const Options& options)
    : CpuDevice(name, options.threads, speeds_for(options)),
      options_(options),
      memory_(*this, options.memory) {}

void EmuDevice::run(const Task& task, const Launch& launch) {
  if (++launches_ == options_.failing_launch) {
    memory_.lose(fmt::format("its option fail={} asks for that", options_.failing_launch));
  }
  const Stopwatch watch;
  CpuDevice::run(task, launch);
  if (has_injected_clock()) return;
  std::this_thread::sleep_for(
      std::chrono::duration<double>(watch.seconds() * (options_.slowdown - 1)));
}

void EmuDevice::PrivateMemory::upload(Address to, const void* from, Index bytes) {
  HeapMemory::upload(to, from, bytes);
  device_.advance_clock(device_.speeds().link.seconds(bytes));
}

void EmuDevice::PrivateMemory::download(void* to, Address from, Index bytes) {
  HeapMemory::download(to, from, bytes);
  device_.advance_clock(device_.speeds().link.seconds(bytes));
}

}  // namespace abreast::detail
