#pragma once

#include <atomic>
#include <string_view>
#include <vector>

#include "devices/opening.h"
#include "support/fingerprint.h"

namespace abreast::detail {

using Devices = SmallVector<ListedDevice, 8>;

/// The devices that a thread's work may use. Threads may share a list.
class DeviceList {
 public:
  explicit DeviceList(std::string_view list);
  explicit DeviceList(Device& device) : listed_{{&device}} {}

  /// ABREAST_DEVICES. Failing that, the CPU and every GPU that has been started.
  static DeviceList& default_list();

  /// With those that have failed.
  const std::vector<ListedDevice>& devices() const;
  /// Those that can run a task, which may start the GPUs. Throws if there is none.
  Devices devices_for(const Task& task) const;

  /// Into how many rows a step of this size should be divisible, for steps that have the choice.
  Index rows_wanted(double bytes) const;
  /// The same for a step that is the slower for each further row.
  Index rows_needed(double bytes) const;
  /// Whether a step of this size may give up its rows for the sake of fusion.
  bool may_keep_whole(double bytes) const;
  /// Of the devices' memories and the host's.
  Index least_capacity() const;
  bool is_host_alone() const;
  /// Whether it splits every step, in shares that were given.
  bool is_pinned() const { return listed_.size() > 1 && listed_[0].share > 0; }
  /// Adds all that those depend on.
  void describe(Fingerprint& form) const;

  /// Whether GPUs may still be started for it.
  bool may_grow() const;
  /// Whether `prepare_for` has nothing left to do.
  bool is_prepared() const { return prepared_.load(std::memory_order_relaxed); }
  /// Announces work. Once there has been enough to pay for it, this starts the GPUs and calibrates
  /// the devices. Returns whether the list has grown.
  bool prepare_for(double seconds);
  /// Does at once what repeating the work so far would lead to.
  void prepare_for_repeats();

 private:
  /// The default list, as of some started GPUs.
  struct Grown {
    const std::vector<Device*>* gpus;
    std::vector<ListedDevice> devices;
  };

  std::vector<ListedDevice> listed_;
  std::atomic<bool> prepared_ = false;

  bool open_to_gpus_ = false;
  std::atomic<double> seconds_forgone_ = 0;
  mutable std::atomic<const Grown*> grown_ = nullptr;  // never freed
};

}  // namespace abreast::detail
