#include "schedule/device_list.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "devices/cuda/plugin.h"
#include "devices/gpu_start.h"
#include "devices/task.h"
#include "schedule/calibration.h"
#include "support/fail.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

constexpr double gpu_start_seconds = 0.3;
/// A GPU would not win a shorter step.
constexpr double least_seconds_for_gpu = 15e-6;
constexpr double calibration_seconds = 1;
constexpr double least_bytes_to_split = 16 * MiB;

/// Of all lists, as a loop may make a new one at each turn.
std::atomic<double> seconds_announced = 0;

void recall_all_speeds(const std::vector<ListedDevice>& devices) {
  if (devices.size() == 1 || devices[0].share > 0) return;
  for (const ListedDevice& listed : devices) recall_speeds(*listed.device);
}

}  // namespace

DeviceList::DeviceList(std::string_view list) : listed_(open_devices(list)) {
  recall_all_speeds(listed_);
}

DeviceList& DeviceList::default_list() {
  static auto* const instance = [] {
    const std::string& chosen = settings().devices;
    auto* list = new DeviceList(chosen.empty() ? "cpu" : chosen);
    list->open_to_gpus_ = chosen.empty();
    return list;
  }();
  return *instance;
}

const std::vector<ListedDevice>& DeviceList::devices() const {
  if (!open_to_gpus_) return listed_;
  const std::vector<Device*>& gpus = started_gpus();
  // In a repeatable run it must not matter whether a calibration has started one.
  if (gpus.empty() || gpus_lost_in_fork() || (settings().repeatable && may_grow())) return listed_;
  const Grown* grown = grown_;
  if (grown != nullptr && grown->gpus == &gpus) return grown->devices;
  auto* larger = new Grown{&gpus, listed_};
  for (Device* gpu : gpus) larger->devices.push_back({gpu});
  recall_all_speeds(larger->devices);
  grown_ = larger;
  return larger->devices;
}

Devices DeviceList::devices_for(const Task& task) const {
  if (may_grow() && !task.runs_on(DeviceKind::cpu)) start_gpus();
  const std::vector<ListedDevice>& all = devices();
  Devices able;
  for (const ListedDevice& listed : all) {
    if (!listed.device->has_failed() && task.runs_on(listed.device->kind())) able.push_back(listed);
  }
  if (!able.empty()) return able;
  std::vector<std::string> names;
  for (const ListedDevice& listed : all) {
    if (task.runs_on(listed.device->kind())) listed.device->memory().require_alive();
    names.push_back(listed.device->name());
  }
  fail(Error::Kind::device, "{} has code only for {}, and the devices are {}", task.name(),
       task.runs_on(DeviceKind::cpu) ? "the CPU" : "a GPU", fmt::join(names, ", "));
}

Index DeviceList::rows_wanted(double bytes) const {
  const auto count = static_cast<Index>(devices().size());
  return std::max(count > 1 && bytes > least_bytes_to_split ? 8 * count : 1, rows_needed(bytes));
}

Index DeviceList::rows_needed(double bytes) const {
  const auto count = static_cast<Index>(devices().size());
  Index rows = is_pinned() ? 8 * count : 1;
  Index own_memories = 0;
  for (const ListedDevice& listed : devices()) {
    if (!listed.device->is_host()) ++own_memories;
    const double fill = bytes / static_cast<double>(listed.device->memory().capacity());
    if (fill > 0.5) rows = std::max(rows, static_cast<Index>(64 * fill));  // to be streamed
  }
  const bool may_lie_spread = own_memories > 1 && bytes > least_bytes_to_split;
  return may_lie_spread ? std::max(rows, 2 * own_memories) : rows;
}

bool DeviceList::may_keep_whole(double bytes) const {
  return bytes <= static_cast<double>(std::min(128 * MiB, least_capacity() / 16));
}

Index DeviceList::least_capacity() const {
  Index least = host_memory().capacity();
  for (const ListedDevice& listed : devices())
    least = std::min(least, listed.device->memory().capacity());
  return least;
}

bool DeviceList::is_host_alone() const {
  const std::vector<ListedDevice>& all = devices();
  return all.size() == 1 && all[0].device->is_host();
}

void DeviceList::describe(Fingerprint& form) const {
  for (const ListedDevice& listed : devices()) {
    form.add(reinterpret_cast<std::uintptr_t>(listed.device), listed.share > 0);
  }
}

bool DeviceList::may_grow() const { return open_to_gpus_ && !all_gpus_started(); }

bool DeviceList::prepare_for(double seconds) {
  const std::size_t count = devices().size();
  if (may_grow() && seconds >= least_seconds_for_gpu) {
    if (seconds >= gpu_start_seconds || settings().repeatable) {
      start_gpus();
    } else if (seconds_forgone_.fetch_add(seconds) >= gpu_start_seconds) {
      start_gpus_in_background();
    }
  }
  seconds_announced += seconds;
  if (seconds_announced >= calibration_seconds && !may_grow()) {
    prepared_ = true;
    if (devices().size() > 1 && !settings().repeatable && calibration_is_kept()) {
      for (const ListedDevice& listed : devices()) {
        if (!listed.device->has_failed()) calibrate(*listed.device);
      }
    }
  }
  return devices().size() > count;
}

void DeviceList::prepare_for_repeats() {
  const bool would_stay_as_it_is =
      is_prepared() || is_pinned() || (may_grow() && seconds_forgone_ == 0);
  if (!would_stay_as_it_is) prepare_for(std::max(gpu_start_seconds, calibration_seconds));
}

}  // namespace abreast::detail
