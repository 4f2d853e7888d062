#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "devices/memory.h"
#include "support/function_ref.h"

namespace abreast::detail {

class Task;
struct Launch;

/// Whose code a device runs. Emulated devices run the CPU's.
enum class DeviceKind : std::uint8_t { cpu, cuda };

/// The way between the host and a device.
struct Link {
  double bandwidth = 0;  ///< of large copies, in bytes a second
  double latency = 0;

  /// Large copies gain their speed from several threads, which takes a few megabytes.
  double seconds(Index bytes) const {
    constexpr Index start_up_bytes = 2 << 20;
    if (bytes == 0) return 0;
    return latency + static_cast<double>(bytes + 2 * std::min(bytes, start_up_bytes)) / bandwidth;
  }
};

/// What the scheduler expects of a device before it has timed a step there. Rates are per second.
struct Speeds {
  double bandwidth = 0;
  double float32_rate = 0;
  double float64_rate = 0;
  Link link = {};
  double launch_seconds = 0;  ///< of the shortest step, between two `Moment`s
  double wait_seconds = 0;    ///< what it costs the host beyond that to wait for it
  Index chunk_bytes = 0;      ///< of intermediate data, for one worker to take through a pipeline
};

/// A point in the order of a device's work.
class Moment {
 public:
  virtual ~Moment() = default;

  virtual bool has_come() const = 0;
  /// Waits for it. `earlier` is of the same device.
  virtual double seconds_since(const Moment& earlier) const = 0;
};

/// Something that runs tasks on its memory. A device lives until the process ends, and any thread
/// may use it.
class Device {
 public:
  /// `speeds` are what the hardware's description suggests. Devices of one `model` are equally
  /// fast, and one with none is never calibrated.
  Device(std::string name, DeviceKind kind, std::string model, const Speeds& speeds)
      : name_(std::move(name)), kind_(kind), model_(std::move(model)), described_(speeds) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const std::string& name() const { return name_; }
  DeviceKind kind() const { return kind_; }
  const std::string& model() const { return model_; }

  const Speeds& described_speeds() const { return described_; }
  const Speeds& speeds() const { return *speeds_.load(std::memory_order_acquire); }
  bool is_calibrated() const { return &speeds() != &described_; }
  /// The speeds that they replace are never freed, as another thread may be reading them.
  void set_speeds(const Speeds& speeds) { speeds_ = new Speeds(speeds); }

  bool is_host() { return &memory() == &host_memory(); }
  bool has_failed() { return memory().is_lost(); }

  /// The moment at which all that has been asked of the device so far is done.
  virtual std::unique_ptr<Moment> now() = 0;

  /// How long an empty launch takes now, if the device has nothing of ours to do and can be
  /// shared with other processes.
  virtual std::optional<double> seconds_to_get_a_turn() { return std::nullopt; }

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
  std::string model_;
  const Speeds described_;
  std::atomic<const Speeds*> speeds_ = &described_;
};

/// Cuts `range` into pieces for the device's threads, none shorter than `least` but the last.
void for_each_piece(Device& device, Range range, Index least, FunctionRef<void(Range)> body);

}  // namespace abreast::detail
