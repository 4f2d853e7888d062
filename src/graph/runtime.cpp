#include "abreast/runtime.h"

#include "abreast/explain.h"
#include "devices/cpu/limits.h"
#include "devices/cpu/tile_loops.h"
#include "devices/cuda/plugin.h"
#include "graph/build.h"
#include "support/fork.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

std::vector<DeviceInfo> devices() {
  const Waiting waiting;
  const HostLimits& limits = host_limits();
  const Speeds& speeds = default_cpu().speeds();
  std::vector<DeviceInfo> list = list_gpus();
  list.insert(list.begin(),
              {.name = "cpu",
               .kind = "cpu",
               .model = fmt::format("{} thread{}, {}", limits.threads,
                                    limits.threads == 1 ? "" : "s", tile_loops().name),
               .memory = limits.memory,
               .bandwidth = speeds.bandwidth,
               .float32_rate = speeds.float32_rate,
               .float64_rate = speeds.float64_rate});
  return list;
}

DeviceScope::DeviceScope(std::string_view list) {
  const Waiting waiting;
  auto devices = std::make_shared<DeviceList>(list);
  start();
  previous_ = Queue::of_this_thread().exchange_devices(std::move(devices));
}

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
  queue.finish();
  queue.raise_unseen_failure();
}

void wait(std::span<const Array> arrays) {
  const Waiting waiting;
  Queue::of_this_thread().finish();
  for (const Array& array : arrays) {
    require_value(array, "wait");
    settle(array.view());
    for (Memory* memory : array.view().storage->memories()) memory->synchronize();
  }
}

std::vector<MemoryUse> memory_use() {
  std::vector<MemoryUse> list;
  for (const ListedDevice& listed : Queue::of_this_thread().devices().devices()) {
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

Explanation::Explanation() {
  start();
  Queue& queue = Queue::of_this_thread();
  Journal* enclosing = queue.journal();
  previous_ = queue.exchange_journal(nullptr);
  journal_ = std::make_shared<Journal>(std::shared_ptr<Journal>(previous_, enclosing));
  queue.exchange_journal(journal_);
}

Explanation::~Explanation() { Queue::of_this_thread().exchange_journal(std::move(previous_)); }

Report Explanation::report() const {
  start();
  return journal_->report();
}

}  // namespace abreast
