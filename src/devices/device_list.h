#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "devices/device.h"

namespace abreast::detail {

struct ListedDevice {
  Device* device = nullptr;
  double share = 0;  ///< 0 unless the list pins the split
};

/// Opens the devices of a list such as "cuda0:sms=32,cpu:threads=8". The same words give the same
/// devices each time, so arrays stay where they are from one scope to the next.
std::vector<ListedDevice> open_devices(std::string_view list);

/// The device that plain "cpu" names.
Device& default_cpu();

}  // namespace abreast::detail
