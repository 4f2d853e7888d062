#pragma once

#include <thread>

#include "support/units.h"

namespace abreast::detail {

/// Waking a sleeping thread takes tens of microseconds, so it pays to watch for about that long.
template <class Condition>
bool spin_until(Condition holds) {
  const Stopwatch watch;
  for (int turn = 1; !holds(); ++turn) {
    if (turn % 64 == 0) {
      if (watch.seconds() > 200e-6) return false;
      std::this_thread::yield();
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

}  // namespace abreast::detail
