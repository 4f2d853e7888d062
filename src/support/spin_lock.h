#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "support/fork.h"

namespace abreast::detail {

/// For locks that every call takes and that are hardly ever contended. It costs a third of what a
/// `std::mutex` does.
///
/// In a forked child it is free, whoever held it. So what it guards may be read at any time, but
/// changed only while forks are postponed.
class SpinLock {
 public:
  bool try_lock() {
    const int held = fork_generation() + 1;
    return state_.exchange(held, std::memory_order_acquire) != held;
  }
  void lock() {
    for (int tries = 0; !try_lock(); ++tries) back_off(tries);
  }
  void unlock() { state_.store(0, std::memory_order_release); }

 private:
  [[gnu::cold]] static void back_off(int tries) {
    if (tries < 1000) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  std::atomic<int> state_ = 0;
};

}  // namespace abreast::detail
