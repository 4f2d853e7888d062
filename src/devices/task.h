#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>

#include "abreast/detail/view.h"
#include "abreast/error.h"
#include "devices/device.h"
#include "support/fingerprint.h"

namespace abreast::detail {

class Pipeline;
class Task;
class Team;

/// An array as a task sees it. The layout is that of all rows, of which the device has its share.
struct Argument {
  const Layout* layout = nullptr;
  /// Where the storage's first byte would lie. Nowhere for a layout that only counts positions.
  Location origin;
  /// Only for a `Batch`, where the rows lie apart: the address of each row's lowest byte.
  const Address* rows_apart = nullptr;
  /// Nothing reads it after this launch, which may therefore overwrite it.
  bool is_scratch = false;

  /// Of the element that lies `offset` elements after the layout's first.
  Address address(Index offset = 0) const {
    return origin.address + (layout->offset + offset) * itemsize(layout->dtype);
  }
};

/// One device's share of a step.
struct Launch {
  Device& device;
  std::span<const Argument> arguments;
  Range rows;            ///< of axis 0
  Team* team = nullptr;  ///< for cooperative tasks
};

/// Launches of tasks of one form, on arrays that differ only in their addresses.
struct Members {
  std::span<const std::shared_ptr<const Task>> tasks;
  std::span<const Address> addresses;  ///< of first elements, by member and then by argument

  Index size() const { return std::ssize(tasks); }
  std::span<const Address> addresses_of(Index member) const {
    const std::size_t arguments = addresses.size() / tasks.size();
    return addresses.subspan(member * arguments, arguments);
  }
};

/// A task has found no work space, and has changed none of its arrays.
class NoRoomToStart : public Error {
 public:
  explicit NoRoomToStart(const Error& cause) : Error(cause) {}

  /// Runs a part of a task that comes before any write to its arrays.
  template <class Work>
  static auto during(Work work) try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != Kind::memory) throw;
    throw NoRoomToStart(error);
  }
};

/// The work of a step.
struct Cost {
  double bytes = 0;
  /// Counted so that a device's peak rate gives the time: inefficient code claims more.
  double float32_operations = 0;
  double float64_operations = 0;
  /// What the members of a team send each other, and the work space that they need for it, in all.
  double exchanged_bytes = 0;

  // Only reports use these.
  double counted_operations = 0;  ///< as a textbook counts them
  double gathered_bytes = 0;
  /// Elements that may lie far from the one before, by an index array or a stride.
  double scattered_elements = 0;

  double seconds_at(const Speeds& speeds) const {
    return std::max(bytes / speeds.bandwidth, float32_operations / speeds.float32_rate +
                                                  float64_operations / speeds.float64_rate);
  }
  /// A measure that is in proportion to the time among steps of one form.
  double amount() const { return 1 + bytes + float32_operations + float64_operations; }

  /// `slowness` is a device's peak rate over that of such code.
  void add_operations(DType dtype, double count, double slowness = 1) {
    counted_operations += count;
    if (real_type(dtype) == DType::float64) {
      float64_operations += count * slowness;
    } else {
      float32_operations += count * slowness * (itemsize(real_type(dtype)) == 8 ? 2 : 1);
    }
  }
  Cost& operator+=(const Cost& other) {
    bytes += other.bytes;
    float32_operations += other.float32_operations;
    float64_operations += other.float64_operations;
    counted_operations += other.counted_operations;
    gathered_bytes += other.gathered_bytes;
    scattered_elements += other.scattered_elements;
    return *this;
  }
};

/// A cooperative task runs on its devices at once, and each gets a `Team`.
enum class Teamwork : std::uint8_t {
  none,
  any_devices,  ///< those that the scheduler picks, if only one
  all_devices,  ///< of the list, also those that get no rows
};

/// Whether a task can be done in another's trips through memory.
enum class Merging : std::uint8_t {
  never,
  rides,    ///< it only changes or moves single elements
  carries,  ///< it can take on the riders before and after it
};

/// What a step computes. Axis 0 of each argument runs over the step's rows, and a task computes
/// any range of rows on its own. An array that all rows need has stride 0 there.
class Task {
 public:
  virtual ~Task() = default;

  virtual std::string name() const = 0;
  virtual void run(const Launch& launch) const = 0;

  /// Adds what sets the speed of this task apart from that of others of its class.
  virtual void describe(Fingerprint& /*form*/) const {}
  /// The same, and its class.
  void identify(Fingerprint& form) const {
    form.add(reinterpret_cast<std::uintptr_t>(&typeid(*this)));
    describe(form);
  }

  virtual bool runs_on(DeviceKind /*kind*/) const { return true; }
  virtual Teamwork teamwork() const { return Teamwork::none; }
  bool cooperative() const { return teamwork() != Teamwork::none; }
  /// Whether it is the user's code, whose cost is unknown and which may keep its thread waiting.
  virtual bool is_foreign() const { return false; }
  /// For a step of one row: a cooperative task for the same work, whose rows are the next axis.
  virtual std::shared_ptr<const Task> by_slabs() const { return nullptr; }
  /// Whether this task, given arguments with one more leading axis, does the work of `other` too.
  virtual bool batches_with(const Task& /*other*/) const { return false; }
  /// The same but for constants, so that the two can be `Members` of one launch.
  virtual bool has_form_of(const Task& other) const { return batches_with(other); }
  /// Runs all members, of which `first` is this one's launch, if the device can do so at once.
  virtual bool try_to_run_together(const Launch& /*first*/, const Members& /*members*/) const {
    return false;
  }

  virtual Merging merging() const { return Merging::never; }
  /// For a carrier: whether a later one can run in the same launch.
  virtual bool carries_on_with(const Task& /*later*/) const { return false; }
  /// For a carrier: runs a pipeline of which it is a stage, if the device can do so in one launch.
  /// Any `members` are pipelines too.
  virtual bool try_to_carry(const Pipeline& /*pipeline*/, const Launch& /*launch*/,
                            const Members& /*members*/) const {
    return false;
  }

  /// Whether a few rows at a time run as efficiently as all rows at once.
  virtual bool runs_well_in_chunks() const { return false; }
  /// If not, a split divides only the memory.
  virtual bool rows_divide_work() const { return true; }
};

/// The code that runs tasks of type `T` on each kind of device. A plug-in adds its own as it loads.
template <class T>
class Runners {
 public:
  using Runner = void (*)(const T&, const Launch&);
  /// As `Task::try_to_run_together`.
  using JointRunner = bool (*)(const T&, const Launch&, const Members&);

  constexpr explicit Runners(Runner on_cpu) : by_kind_{on_cpu} {}

  bool add(DeviceKind kind, Runner runner, JointRunner joint = nullptr) noexcept {
    by_kind_[static_cast<std::size_t>(kind)] = runner;
    joint_by_kind_[static_cast<std::size_t>(kind)] = joint;
    return true;
  }
  void operator()(const T& task, const Launch& launch) const {
    by_kind_[static_cast<std::size_t>(launch.device.kind())](task, launch);
  }
  bool operator()(const T& task, const Launch& first, const Members& members) const {
    const JointRunner joint = joint_by_kind_[static_cast<std::size_t>(first.device.kind())];
    return joint != nullptr && joint(task, first, members);
  }

 private:
  std::array<Runner, 2> by_kind_;
  std::array<JointRunner, 2> joint_by_kind_ = {};
};

}  // namespace abreast::detail
