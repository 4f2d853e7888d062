#include "devices/opening.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "devices/cpu/cpu_device.h"
#include "devices/cpu/limits.h"
#include "devices/cuda/plugin.h"
#include "devices/device_spec.h"
#include "devices/emu/emu_device.h"
#include "devices/node_share.h"
#include "support/fail.h"
#include "support/fork.h"

namespace abreast::detail {
namespace {

using Family = DeviceSpec::Family;

// Replaced under the lock of `find_or_open`, and never freed.
std::atomic<const std::vector<Device*>*> whole_gpus = nullptr;

Device& find_or_open(const std::string& identity, FunctionRef<Device*()> open) {
  static auto* const mutex = new std::mutex;
  static auto* const opened = new std::map<std::string, Device*>;
  const PostponeFork no_fork;
  const std::scoped_lock lock(*mutex);
  Device*& device = (*opened)[identity];
  // A failure that was only emulated ends with the list that asked for it.
  if (device == nullptr || (device->has_failed() && device->kind() == DeviceKind::cpu))
    device = open();
  device->memory().require_alive();
  return *device;
}

Device& open_cpu(int threads) {
  if (threads == 0) threads = host_limits().threads;
  return find_or_open(fmt::format("cpu {}", threads), [&] { return new CpuDevice(threads); });
}

Device& open_emu(const std::vector<DeviceSpec>& specs, const DeviceSpec& spec) {
  const auto number = std::ranges::count(specs.data(), &spec, Family::emu, &DeviceSpec::family);
  const std::string name = fmt::format("emu{}", number);
  return find_or_open(name + spec.text, [&] {
    return new EmuDevice(name, {.threads = std::max(spec.threads, 1),
                                .memory = spec.memory > 0 ? spec.memory : host_limits().memory,
                                .slowdown = std::max(spec.slowdown, 1.0),
                                .failing_launch = spec.fail});
  });
}

/// 0 if it has the card to itself. A tenth is left for the ranks' contexts.
Index memory_of_rank(int ordinal) {
  const std::vector<DeviceInfo> cards = list_gpus();
  const int ranks = cards_of_rank(launcher(), static_cast<int>(cards.size())).ranks_on_each;
  return ranks > 1 && ordinal < std::ssize(cards) ? cards[ordinal].memory / 10 * 9 / ranks : 0;
}

Device& open_cuda(const std::vector<DeviceSpec>& specs, const DeviceSpec& spec) {
  static_assert(DeviceSpec::rest == GpuRequest::rest);
  GpuRequest request = {
      .name = spec.text, .ordinal = spec.ordinal, .sms = spec.sms, .memory = spec.memory};
  int namesakes = 0;
  for (const DeviceSpec& other : specs) {
    if (other.family != Family::cuda || other.ordinal != spec.ordinal || other.sms <= 0) continue;
    if (&other < &spec || spec.sms == DeviceSpec::rest) request.sms_before += other.sms;
    if (&other < &spec && other.text == spec.text) ++namesakes;
  }
  if (spec.from > 0) request.sms_before = spec.from;
  if (namesakes > 0) request.name += fmt::format("#{}", namesakes + 1);
  if (gpus_lost_in_fork()) {
    fail(Error::Kind::device, "{} cannot be used: {}", request.name, lost_in_fork_reason);
  }
  return find_or_open(fmt::format("{} {}", request.name, request.sms_before), [&] {
    if (spec.memory == 0) request.memory = memory_of_rank(spec.ordinal);
    Device* gpu = &open_gpu(request);
    if (request.sms == GpuRequest::whole && spec.memory == 0) {
      auto* longer = new std::vector(started_gpus());
      longer->insert(std::ranges::upper_bound(*longer, gpu->name(), {}, &Device::name), gpu);
      whole_gpus = longer;
    }
    return gpu;
  });
}

}  // namespace

std::vector<ListedDevice> open_devices(std::string_view list) {
  const std::vector<DeviceSpec> specs = parse_device_list(list);
  std::vector<ListedDevice> devices;
  for (const DeviceSpec& spec : specs) {
    Device& device = spec.family == Family::cpu   ? open_cpu(spec.threads)
                     : spec.family == Family::emu ? open_emu(specs, spec)
                                                  : open_cuda(specs, spec);
    devices.push_back({&device, spec.share});
  }
  return devices;
}

const std::vector<Device*>& started_gpus() {
  static const auto* const none = new std::vector<Device*>;
  const std::vector<Device*>* gpus = whole_gpus;
  return gpus != nullptr ? *gpus : *none;
}

Device& default_cpu() {
  static Device& device = open_cpu(0);
  return device;
}

}  // namespace abreast::detail
