#pragma once

#include <atomic>
#include <cstdint>

namespace abreast::detail {

/// Adds up how long threads are in the calls that run, copy or wait for something.
class TimeInside {
 public:
  /// What counts here also counts for the `enclosing` one.
  explicit TimeInside(TimeInside* enclosing) : enclosing_(enclosing) {}

  /// For this thread, from now on. Null ends that.
  static void count_in(TimeInside* total);

  /// Around each such call. They may nest.
  static void enter();
  static void leave();

  double seconds() const { return 1e-9 * static_cast<double>(nanoseconds_); }

 private:
  TimeInside* enclosing_;
  std::atomic<std::int64_t> nanoseconds_ = 0;
};

}  // namespace abreast::detail
