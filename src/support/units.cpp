#include "support/units.h"

#include <fmt/format.h>

namespace abreast::detail {

std::string format_bytes(double bytes) {
  if (bytes < KiB) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    bytes /= KiB;
    if (bytes < KiB) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.0f} TiB", bytes);
}

std::string format_seconds(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  if (seconds < 1) return fmt::format("{:.2f} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

}  // namespace abreast::detail
