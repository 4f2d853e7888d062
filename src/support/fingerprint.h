#pragma once

#include <cstdint>

namespace abreast::detail {

/// A quick hash of some numbers, for tables in which a clash costs only time.
class Fingerprint {
 public:
  template <class... Numbers>
  void add(Numbers... numbers) {
    (mix(static_cast<std::uint64_t>(numbers)), ...);
  }

  /// Never 0.
  std::uint64_t value() const { return state_ | 1; }

 private:
  void mix(std::uint64_t word) {
    state_ = (state_ + word) * 0x9e3779b97f4a7c15;
    state_ ^= state_ >> 29;
  }

  std::uint64_t state_ = 1;
};

}  // namespace abreast::detail
