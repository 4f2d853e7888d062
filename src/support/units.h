#pragma once

#include <chrono>
#include <string>

#include "abreast/shape.h"

namespace abreast::detail {

inline constexpr Index KiB = 1024;
inline constexpr Index MiB = 1024 * KiB;
inline constexpr Index GiB = 1024 * MiB;

/// "1.5 GiB"
std::string format_bytes(double bytes);
/// "2.3 ms"
std::string format_seconds(double seconds);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace abreast::detail
