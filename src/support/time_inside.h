#pragma once

#include <atomic>
#include <cstdint>

#include "support/function_ref.h"
#include "support/units.h"

namespace abreast::detail {

/// Adds up how long threads are in the calls that run, copy or wait for something.
class TimeInside {
 public:
  /// What counts here also counts for the `enclosing` one.
  void enclose_in(TimeInside* enclosing) { enclosing_ = enclosing; }

  /// For this thread, from now on. Null ends that.
  static void count_in(TimeInside* total);

  /// Around each such call. They may nest.
  static void enter();
  static void leave();

  /// Within such a call, runs a copy between an array and the program's own memory or files.
  static void count_copy(Index bytes, FunctionRef<void()> copy);

  double seconds() const { return 1e-9 * static_cast<double>(nanoseconds_); }
  double copy_seconds() const { return copy_seconds_; }
  std::int64_t copies() const { return copies_; }

  /// A smaller copy takes less time than it would to count it.
  static constexpr Index least_copied_bytes = 64 * KiB;

 private:
  TimeInside* enclosing_ = nullptr;
  std::atomic<std::int64_t> nanoseconds_ = 0;
  std::atomic<double> copy_seconds_ = 0;
  std::atomic<std::int64_t> copies_ = 0;
};

}  // namespace abreast::detail
