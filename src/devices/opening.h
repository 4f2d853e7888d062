#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "devices/device.h"

namespace abreast::detail {

struct ListedDevice {
  Device* device = nullptr;
  double share = 0;  ///< 0 unless the list pins the split

  auto operator<=>(const ListedDevice&) const = default;
};

/// Opens the devices of a list such as "cuda0:sms=32,cpu:threads=8". The same words give the same
/// devices each time, so arrays stay where they are from one scope to the next.
std::vector<ListedDevice> open_devices(std::string_view list);

/// The GPUs that have been opened with no options.
const std::vector<Device*>& started_gpus();

/// The device that plain "cpu" names.
Device& default_cpu();

}  // namespace abreast::detail
