#pragma once

#include <vector>

#include "schedule/forecast.h"

namespace abreast::detail {

/// What the steps to come will lose by where each step leaves its arrays.
///
/// One pass from the last step to the first tells each array how much its next reader prefers one
/// place to another. A preference is never worth more than moving the array.
class Outlook {
 public:
  /// A place is the position of a device in `devices`, or after the last, a split over them.
  Outlook(Upcoming upcoming, const Devices& devices, std::uint32_t era);

  const Devices& devices() const { return devices_; }
  double later_loss(std::size_t ahead, std::size_t place) const { return losses_[ahead][place]; }

 private:
  using ByPlace = SmallVector<double, 4>;
  struct Preference {
    Range bytes;
    ByPlace losses;
    std::size_t first_step = 0;  ///< to use the storage
  };

  ByPlace own_seconds(const Step& step, const Forecast& forecast, const Parts& from_outside) const;
  void add_losses(const Part& part, const Preference& preference, double move_seconds,
                  ByPlace& losses) const;

  Devices devices_;
  std::vector<ByPlace> losses_;
};

}  // namespace abreast::detail
