#pragma once

#include <algorithm>
#include <array>

namespace abreast::detail {

/// The last few values of a measurement.
class Series {
 public:
  void add(double value) { values_[count_++ % values_.size()] = value; }
  std::size_t count() const { return count_; }
  double latest(std::size_t back = 0) const {
    return values_[(count_ - 1 - back) % values_.size()];
  }

  /// The first runs pay for compiling, planning and touching new memory, so their least counts.
  /// After them, the median of three follows a lasting change and ignores a spike.
  double value(double expected) const {
    const auto [a, b, c] = values_;
    switch (count_) {
      case 0:
        return expected;
      case 1:
        return std::min(a, expected);
      case 2:
        return std::min(a, b);
      case 3:
        return std::min({a, b, c});
      default:
        return std::clamp(a, std::min(b, c), std::max(b, c));
    }
  }

 private:
  std::array<double, 3> values_ = {};
  std::size_t count_ = 0;
};

}  // namespace abreast::detail
