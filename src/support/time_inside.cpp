#include "support/time_inside.h"

#include <ctime>

namespace abreast::detail {
namespace {

/// Later calls are timed by a clock that ticks only every few milliseconds, and costs a fifth as
/// much to read. Over so many calls its errors cancel.
constexpr std::int64_t precise_calls = 1000;

struct Visits {
  TimeInside* total = nullptr;
  std::int64_t count = 0;
  int depth = 0;
  std::int64_t entered_at = 0;  ///< 0 unless this one is being timed

  std::int64_t now() const {
    timespec time = {};
    clock_gettime(count < precise_calls ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }
};

thread_local constinit Visits visits;

}  // namespace

void TimeInside::count_in(TimeInside* total) { visits = {.total = total, .depth = visits.depth}; }

void TimeInside::enter() {
  Visits& own = visits;
  if (own.depth++ == 0 && own.total != nullptr) own.entered_at = own.now();
}

void TimeInside::leave() {
  Visits& own = visits;
  if (--own.depth > 0 || own.entered_at == 0) return;
  const std::int64_t spent = own.now() - own.entered_at;
  own.entered_at = 0;
  ++own.count;
  for (TimeInside* total = own.total; total != nullptr && spent > 0; total = total->enclosing_)
    total->nanoseconds_ += spent;
}

void TimeInside::count_copy(Index bytes, FunctionRef<void()> copy) {
  if (bytes < least_copied_bytes || visits.total == nullptr) return copy();
  const Stopwatch watch;
  copy();
  const double seconds = watch.seconds();
  for (TimeInside* total = visits.total; total != nullptr; total = total->enclosing_) {
    total->copy_seconds_ += seconds;
    ++total->copies_;
  }
}

}  // namespace abreast::detail
