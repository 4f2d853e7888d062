// Devices, waiting and memory.

#include "abreast/runtime.h"

#include <fmt/format.h>

#include "translation.h"

using namespace abreast;     // NOLINT(google-build-using-namespace)
using namespace abreast::c;  // NOLINT(google-build-using-namespace)

struct abreast_scope {  // NOLINT(readability-identifier-naming)
  DeviceScope scope;
};

namespace {

abreast_device record_of_device(const DeviceInfo& info) {
  return {info.name.c_str(),   info.kind.c_str(),  info.model.c_str(), info.unusable.c_str(),
          info.memory,         info.bandwidth,     info.float32_rate,  info.float64_rate,
          info.link_bandwidth, info.launch_seconds};
}

struct OwnedDeviceList : abreast_device_list {
  explicit OwnedDeviceList(std::vector<DeviceInfo> found)
      : infos(std::move(found)), records(infos, record_of_device) {
    devices = records.data();
    count = infos.size();
  }
  std::vector<DeviceInfo> infos;
  Records<abreast_device> records;
};

}  // namespace

const char* abreast_version() { return ABREAST_VERSION; }

abreast_status abreast_devices(abreast_device_list** out) {
  return produce<OwnedDeviceList>(__func__, out, devices);
}
void abreast_device_list_free(abreast_device_list* list) {
  delete static_cast<OwnedDeviceList*>(list);
}

abreast_status abreast_use(const char* list, abreast_scope** out) {
  const auto scope = [&] { return use(required(list, "the device list")); };
  if (out == nullptr) return guarded(__func__, [&] { scope().keep(); });
  return produce<abreast_scope>(__func__, out, scope);
}
void abreast_scope_free(abreast_scope* scope) { delete scope; }

abreast_status abreast_gpu_part(int index, int count, int gpu, abreast_part* out) {
  return guarded(__func__, [&] {
    const GpuPart part = gpu_part(index, count, gpu);
    *required(out, "the destination") = {{}, part.multiprocessors, part.shared_by};
    part.device.copy(out->device, sizeof out->device - 1);
  });
}

abreast_status abreast_start() {
  return guarded(__func__, [] { start(); });
}
abreast_status abreast_wait() {
  return guarded(__func__, [] { wait(); });
}
abreast_status abreast_wait_for(abreast_arrays arrays) {
  return guarded(__func__, [&] { wait(of(arrays)); });
}

abreast_status abreast_memory_use(const char* device, abreast_memory* out) {
  return guarded(__func__, [&] {
    std::vector<MemoryUse> uses = memory_use();
    if (device != nullptr) {
      std::erase_if(uses, [&](const MemoryUse& use) { return use.device != device; });
      if (uses.empty()) throw Misuse(fmt::format("'{}' is not in the device list", device));
    }
    abreast_memory total = {};
    for (const MemoryUse& use : uses)
      total = {total.in_use + use.in_use, total.peak + use.peak, total.cached + use.cached};
    *required(out, "the destination") = total;
  });
}
abreast_status abreast_reset_peak_memory() {
  return guarded(__func__, [] { reset_peak_memory(); });
}
