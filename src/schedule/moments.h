#pragma once

#include <memory>

#include "devices/device.h"

namespace abreast::detail {

/// The way of one share through the order of its device's work. A GPU may not have got there yet,
/// and is then waited for. Those around copies are null where there were none.
struct Moments {
  // Around the copies from other devices, which come before any share of the step runs.
  std::unique_ptr<Moment> before_exchange;
  std::unique_ptr<Moment> after_exchange;

  std::unique_ptr<Moment> before_fetch;
  // Null for a streamed share, and for a read.
  std::unique_ptr<Moment> start;
  std::unique_ptr<Moment> end;
  std::unique_ptr<Moment> after_delivery;

  const Moment& first() const { return before_fetch ? *before_fetch : *start; }
  const Moment& last() const { return after_delivery ? *after_delivery : *end; }

  /// Without the exchange.
  double total_seconds() const { return last().seconds_since(first()); }
  double computing_seconds() const { return end->seconds_since(*start); }
};

}  // namespace abreast::detail
