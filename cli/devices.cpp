#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "abreast/runtime.h"
#include "commands.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::cli {
namespace {

void print_json(const std::vector<DeviceInfo>& list) {
  using Json = nlohmann::ordered_json;
  Json json = Json::array();
  for (const DeviceInfo& device : list) {
    json.push_back({{"name", device.name},
                    {"kind", device.kind},
                    {"model", device.model},
                    {"memory", device.memory},
                    {"bandwidth", device.bandwidth},
                    {"float32_rate", device.float32_rate},
                    {"float64_rate", device.float64_rate},
                    {"link_bandwidth", device.link_bandwidth},
                    {"launch_seconds", device.launch_seconds},
                    {"unusable", device.unusable.empty() ? Json() : Json(device.unusable)}});
  }
  fmt::print("{}\n", json.dump(2));
}

void print_table(const std::vector<DeviceInfo>& list) {
  fmt::print("{:<7} {:>10} {:>8} {:>13} {:>13} {:>10} {:>10}  model\n", "device", "memory", "GB/s",
             "f32 GFLOP/s", "f64 GFLOP/s", "link GB/s", "launch");
  for (const DeviceInfo& device : list) {
    if (device.unusable.empty()) {
      fmt::print("{:<7} {:>10} {:>8.0f} {:>13.0f} {:>13.0f} {:>10} {:>10}  {}\n", device.name,
                 detail::format_bytes(static_cast<double>(device.memory)), device.bandwidth / 1e9,
                 device.float32_rate / 1e9, device.float64_rate / 1e9,
                 device.kind == "cpu" ? "-" : fmt::format("{:.1f}", device.link_bandwidth / 1e9),
                 detail::format_seconds(device.launch_seconds), device.model);
    } else {
      fmt::print("{:<7} {} cannot be used: {}\n", device.name, device.model, device.unusable);
    }
  }
}

}  // namespace

std::string all_usable_devices() {
  if (!detail::settings().devices.empty()) return detail::settings().devices;
  std::string list;
  for (const DeviceInfo& device : devices()) {
    if (device.unusable.empty()) list += (list.empty() ? "" : ",") + device.name;
  }
  return list;
}

void show_devices(bool as_json) { (as_json ? print_json : print_table)(devices()); }

}  // namespace abreast::cli
