#include "devices/emu/emu_device.h"

#include <chrono>
#include <thread>

#include "devices/task.h"
#include "support/fail.h"
#include "support/units.h"

namespace abreast::detail {

void EmuDevice::run(const Task& task, const Launch& launch) {
  if (++launches_ == options_.failing_launch) {
    fail(Error::Kind::device, "{} failed, as its option fail={} asks", name(),
         options_.failing_launch);
  }
  const Stopwatch watch;
  CpuDevice::run(task, launch);
  std::this_thread::sleep_for(
      std::chrono::duration<double>(watch.seconds() * (options_.slowdown - 1)));
}

}  // namespace abreast::detail
