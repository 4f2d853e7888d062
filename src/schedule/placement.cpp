#include "schedule/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "abreast/error.h"
#include "devices/cuda/plugin.h"
#include "support/fork.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Devices = std::vector<ListedDevice>;
using Weights = SmallVector<double, 8>;

/// Waking the threads that drive the other devices, and waiting for them.
constexpr double split_seconds = 50e-6;
constexpr double gpu_start_seconds = 0.3;
/// Stands for a share that does not fit, and still lets the less hopeless of two plans win.
constexpr double seconds_per_missing_byte = 1;

double compute_seconds(const Cost& cost, const Speeds& speeds) {
  return std::max(cost.bytes / speeds.bandwidth, cost.float32_operations / speeds.float32_rate +
                                                     cost.float64_operations / speeds.float64_rate);
}

double compute_seconds(const Step& step, const Share& share) {
  const double whole = compute_seconds(step.cost, share.device->speeds());
  if (share.rows.size() == step.rows || !step.task->rows_divide_work()) return whole;
  return whole * static_cast<double>(share.rows.size()) / static_cast<double>(step.rows);
}

/// Computing and transfers. Repeatable runs must not depend on where the data happens to be.
double busy_seconds(const Step& step, const Share& share) {
  const Speeds& speeds = share.device->speeds();
  Index missing = 0;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.reads() || settings().repeatable) continue;
    const Range bytes = use.bytes(share.rows);
    missing += bytes.size() - use.storage->valid_bytes(share.device->memory(), bytes);
  }
  return compute_seconds(step, share) + static_cast<double>(missing) / speeds.link_bandwidth;
}

Index bytes_short(const Step& step, const Share& share) {
  const Memory& memory = share.device->memory();
  Index needed = settings().repeatable ? 0 : memory.use().in_use;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr) continue;
    const Range bytes = use.bytes(share.rows);
    needed += settings().repeatable ? bytes.size() : use.storage->bytes_to_reserve(memory, bytes);
  }
  return std::max<Index>(needed - memory.capacity(), 0);
}

double finish_seconds(const Step& step, const Shares& shares) {
  double latest = 0;
  for (const Share& share : shares) {
    const double penalty = seconds_per_missing_byte * static_cast<double>(bytes_short(step, share));
    latest = std::max(latest,
                      share.device->speeds().launch_seconds + busy_seconds(step, share) + penalty);
  }
  return latest + (shares.size() > 1 ? split_seconds : 0);
}

Shares divide(const Step& step, const Devices& devices, const Weights& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Shares shares;
  double so_far = 0;
  Index begin = 0;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    so_far += weights[i];
    const Index cut = std::llround(so_far / total * static_cast<double>(step.rows));
    const Index end = i + 1 == devices.size() ? step.rows : std::clamp(cut, begin, step.rows);
    if (end > begin || step.task->cooperative())
      shares.push_back({devices[i].device, {begin, end}});
    begin = end;
  }
  return shares;
}

template <class Weight>
Weights weigh(const Devices& devices, Weight weight) {
  Weights weights;
  for (const ListedDevice& listed : devices) weights.push_back(weight(listed));
  return weights;
}

/// The split that the step's largest input already has. The host takes what no device holds.
Weights weights_of_data(const Step& step, const Devices& devices) {
  const Range rows = {0, step.rows};
  const Use* largest = nullptr;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.reads() || use.layout.strides[0] == 0) continue;
    if (largest == nullptr || use.bytes(rows).size() > largest->bytes(rows).size()) largest = &use;
  }
  if (largest == nullptr) return {};
  const Range bytes = largest->bytes(rows);
  auto unheld = static_cast<double>(bytes.size());
  Weights weights = weigh(devices, [&](const ListedDevice& listed) {
    const Memory& memory = listed.device->memory();
    const Index held = &memory == &host_memory() ? 0 : largest->storage->valid_bytes(memory, bytes);
    unheld -= static_cast<double>(held);
    return static_cast<double>(held);
  });
  if (unheld == static_cast<double>(bytes.size())) return {};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (&devices[i].device->memory() == &host_memory()) weights[i] = std::max(unheld, 0.0);
  }
  return weights;
}

Shares quickest(const Step& step, const Devices& devices) {
  const Range all = {0, step.rows};
  Shares best;
  double best_seconds = 0;
  const auto consider = [&](const Shares& shares) {
    const double seconds = finish_seconds(step, shares);
    if (!best.empty() && seconds >= best_seconds) return;
    best = shares;
    best_seconds = seconds;
  };
  if (!step.task->cooperative()) {
    for (const ListedDevice& listed : devices) consider({{listed.device, all}});
    if (best_seconds < split_seconds || !can_split(step)) return best;
  }
  const auto by_speed = [&](const ListedDevice& listed) {
    return 1 / (busy_seconds(step, {listed.device, all}) + 1e-12);
  };
  consider(divide(step, devices, weigh(devices, by_speed)));
  if (settings().repeatable) return best;
  if (const Weights held = weights_of_data(step, devices); !held.empty()) {
    consider(divide(step, devices, held));
  }
  const auto by_room = [](const ListedDevice& listed) {
    const Memory& memory = listed.device->memory();
    return static_cast<double>(memory.capacity() - memory.use().in_use + 1);
  };
  consider(divide(step, devices, weigh(devices, by_room)));
  return best;
}

}  // namespace

bool can_split(const Step& step) {
  for (const Use& a : step.uses) {
    for (const Use& b : step.uses) {
      const bool both_write = a.writes() && b.writes() && a.storage == b.storage;
      if (both_write && !have_separate_rows(a.layout, b.layout)) return false;
    }
  }
  return step.rows > 1;
}

double compute_seconds(const Step& step, const Shares& shares) {
  double longest = 0;
  for (const Share& share : shares) longest = std::max(longest, compute_seconds(step, share));
  return longest;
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

const Devices& DeviceList::devices() const {
  return gpus_joined_ && !gpus_lost_in_fork() ? with_gpus_ : devices_;
}

void DeviceList::invite_gpus_if_worthwhile(const Step& step) {
  // Steps so short that a GPU would not win them do not count.
  const double seconds = compute_seconds(step.cost, devices_[0].device->speeds());
  if (seconds < split_seconds) return;
  const double forgone = seconds_forgone_ += seconds;
  if (forgone >= gpu_start_seconds || settings().repeatable) invite_gpus();
}

void DeviceList::invite_gpus() {
  if (!open_to_gpus_) return;
  const PostponeFork no_fork;
  std::call_once(invitation_, [&] {
    with_gpus_ = devices_;
    for (const DeviceInfo& card : list_gpus()) {
      try {
        with_gpus_.push_back(open_devices(card.name)[0]);
      } catch (const Error& error) {
        fmt::print(stderr, "abreast: {}; going on without it\n", error.what());
      }
    }
    gpus_joined_ = true;
  });
}

Index DeviceList::rows_wanted(double bytes) const {
  const auto count = static_cast<Index>(devices().size());
  const bool may_split = count > 1 && (devices_[0].share > 0 || bytes > 16 * MiB);
  return may_split ? 8 * count : 1;
}

Shares DeviceList::place(const Step& step) {
  if (open_to_gpus_ && !gpus_joined_) invite_gpus_if_worthwhile(step);
  const Devices& list = devices();
  const Range all = {0, step.rows};
  if (list.size() == 1) return {{list[0].device, all}};
  if (list[0].share == 0) return quickest(step, list);
  if (can_split(step) || step.task->cooperative()) {
    return divide(step, list, weigh(list, [](const ListedDevice& listed) { return listed.share; }));
  }
  return {{std::ranges::max(list, {}, &ListedDevice::share).device, all}};
}

}  // namespace abreast::detail
