#include "abreast/runtime.h"

#include "devices/cpu/limits.h"
#include "devices/cuda/plugin.h"
#include "graph/build.h"
#include "graph/stand_in.h"
#include "graph/unstored.h"
#include "schedule/calibration.h"
#include "support/fork.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

// A GPU is started only if it has never been measured.
void fill_in_speeds(DeviceInfo& info) try {
  const auto is_it = [&](const Device* gpu) { return gpu->name() == info.name; };
  const bool is_open = info.kind == "cpu" || std::ranges::any_of(started_gpus(), is_it);
  std::optional<Speeds> speeds = is_open ? std::nullopt : stored_speeds(info.model);
  if (!speeds) {
    Device& device = *open_devices(info.name)[0].device;
    calibrate(device);
    speeds = device.speeds();
  }
  info.bandwidth = speeds->bandwidth;
  info.float32_rate = speeds->float32_rate;
  info.float64_rate = speeds->float64_rate;
  info.link_bandwidth = info.kind == "cpu" ? 0 : speeds->link.bandwidth;
  info.launch_seconds = speeds->launch_seconds + speeds->wait_seconds;
} catch (const Error& error) {
  info.unusable = error.what();
}

}  // namespace

std::vector<DeviceInfo> devices() {
  const Waiting waiting;
  std::vector<DeviceInfo> list = list_gpus();
  list.insert(list.begin(), {.name = "cpu",
                             .kind = "cpu",
                             .model = default_cpu().model(),
                             .memory = host_limits().memory});
  for (DeviceInfo& info : list) {
    if (info.unusable.empty()) fill_in_speeds(info);
  }
  return list;
}

DeviceScope::DeviceScope(std::string_view list) {
  const Waiting waiting;
  auto devices = std::make_shared<DeviceList>(list);
  start();
  previous_ = Queue::of_this_thread().exchange_devices(std::move(devices));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has reached the queue
DeviceScope::~DeviceScope() {
  if (!kept_) Queue::of_this_thread().exchange_devices(std::move(previous_));
}

void start() { Queue::of_this_thread().flush(); }

void set_work_aside() { Queue::of_this_thread().set_aside(); }

void prepare_for_exit() {
  if (Queue::of_this_thread().journal() == nullptr) set_work_aside();
  start();
  stop_other_threads();
}

void wait() {
  Queue& queue = Queue::of_this_thread();
  run_unused_vectors();
  queue.finish();
  queue.raise_unseen_failure();
}

void wait(std::span<const Array> arrays) {
  const Waiting waiting;
  Queue::of_this_thread().finish();
  SmallVector<Memory*, 4> memories;
  SmallVector<View, 2> views;
  for (const Array& array : arrays) {
    require_value(array, "wait");
    const std::shared_ptr<StandIn> stand_in = stand_in_of(array.view());
    if (stand_in && !stand_in->held_here()) stand_in->give_values();
    const View& view = views.emplace_back(held_here(array.view()));
    settle(view);
    for (Memory* memory : view.storage->memories()) {
      if (!std::ranges::contains(memories, memory)) memories.push_back(memory);
    }
  }
  for (Memory* memory : memories) memory->synchronize();
  for (const View& view : views) view.storage->require_not_lost(byte_range(view));
}

std::vector<MemoryUse> memory_use() {
  std::vector<MemoryUse> list;
  for (const ListedDevice& listed : Queue::of_this_thread().devices().devices()) {
    if (listed.device->has_failed()) continue;
    const Pool::Use use = listed.device->memory().use();
    list.push_back({listed.device->name(), use.in_use, use.peak, use.cached});
  }
  return list;
}

void reset_peak_memory() {
  for (const ListedDevice& listed : Queue::of_this_thread().devices().devices()) {
    listed.device->memory().reset_peak();
  }
}

std::string_view version() { return ABREAST_VERSION; }

}  // namespace abreast
