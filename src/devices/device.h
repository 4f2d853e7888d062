#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "devices/memory.h"
#include "support/function_ref.h"

namespace abreast::detail {

class Task;
struct Launch;

/// Whose code a device runs. Emulated devices run the CPU's.
enum class DeviceKind : std::uint8_t { cpu, cuda };

/// What the scheduler expects of a device. Rates are per second.
struct Speeds {
  double bandwidth = 0;
  double float32_rate = 0;
  double float64_rate = 0;
  double link_bandwidth = 0;  ///< of copies into its memory
  double launch_seconds = 0;
  Index cache_bytes = 0;  ///< how much intermediate data one worker can keep out of main memory
};

/// Something that runs tasks on its memory. A device lives until the process ends, and any thread
/// may use it.
class Device {
 public:
  Device(std::string name, DeviceKind kind, const Speeds& speeds)
      : name_(std::move(name)), kind_(kind), speeds_(speeds) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const std::string& name() const { return name_; }
  DeviceKind kind() const { return kind_; }
  const Speeds& speeds() const { return speeds_; }

  virtual Memory& memory() = 0;

  /// Runs a share of a task, or queues it in order with the operations of `memory()`.
  virtual void run(const Task& task, const Launch& launch);

  /// How many host threads `for_each` would use if it were called here and now.
  virtual int workers() const { return 1; }
  /// Calls `body` for each of 0 to `count - 1`, on the device's host threads.
  virtual void for_each(Index count, FunctionRef<void(Index)> body);

 private:
  std::string name_;
  DeviceKind kind_;
  Speeds speeds_;
};

/// Cuts `range` into pieces for the device's threads, none shorter than `least` but the last.
void for_each_piece(Device& device, Range range, Index least, FunctionRef<void(Range)> body);

}  // namespace abreast::detail
