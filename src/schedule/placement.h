#pragma once

#include <atomic>
#include <mutex>
#include <string_view>
#include <vector>

#include "devices/device_list.h"
#include "schedule/step.h"

namespace abreast::detail {

struct Share {
  Device* device = nullptr;
  Range rows;
};
using Shares = SmallVector<Share, 4>;

/// Whether different rows write separate byte ranges, which are what a storage keeps track of.
bool can_split(const Step& step);

/// An estimate for the slowest share, without transfers.
double compute_seconds(const Step& step, const Shares& shares);

/// Devices, and the choice of which of them run which rows of a step. Threads may share a list.
class DeviceList {
 public:
  explicit DeviceList(std::string_view list) : devices_(open_devices(list)) {}
  explicit DeviceList(Device& device) : devices_{{&device}} {}

  /// ABREAST_DEVICES. Failing that, the CPU, which all usable GPUs join once there has been enough
  /// work to pay for starting them.
  static DeviceList& default_list();

  const std::vector<ListedDevice>& devices() const;

  /// Into how many rows a step of this size should be divisible, for steps that have the choice.
  Index rows_wanted(double bytes) const;

  Shares place(const Step& step);

  /// Has the usable GPUs join now, if this list is open to them.
  void invite_gpus();

 private:
  void invite_gpus_if_worthwhile(const Step& step);

  std::vector<ListedDevice> devices_;

  // Only for the default list. `with_gpus_` is written once, before `gpus_joined_` is set.
  bool open_to_gpus_ = false;
  std::atomic<double> seconds_forgone_ = 0;
  std::once_flag invitation_;
  std::vector<ListedDevice> with_gpus_;
  std::atomic<bool> gpus_joined_ = false;
};

}  // namespace abreast::detail
