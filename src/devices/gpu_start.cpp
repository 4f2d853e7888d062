#include "devices/gpu_start.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "abreast/error.h"
#include "devices/cuda/plugin.h"
#include "devices/node_share.h"
#include "devices/opening.h"
#include "support/fork.h"

namespace abreast::detail {
namespace {

std::atomic<bool> started = false;
/// The fork generation that has a thread for it.
std::atomic<int> starting_in = -1;

/// A process must not end while CUDA starts. A thread's own objects are destroyed before any of the
/// process's, which handlers of `atexit` are not.
struct AwaitStart {
  ~AwaitStart() {
    if (starting_in == fork_generation()) start_gpus();
  }
};

// For the thread that loads the library, which is usually the one that ends the process.
thread_local const AwaitStart await_start;
[[maybe_unused]] const AwaitStart* const on_loading_thread = &await_start;

}  // namespace

void start_gpus() {
  static std::once_flag once;
  if (started) return;
  const PostponeFork no_fork;
  std::call_once(once, [] {
    const std::vector<DeviceInfo> cards = list_gpus();
    for (const int ordinal : cards_of_rank(launcher(), static_cast<int>(cards.size())).ordinals) {
      try {
        open_devices(cards[ordinal].name);
      } catch (const Error& error) {
        fmt::print(stderr, "abreast: {}; going on without it\n", error.what());
      }
    }
    started = true;
  });
}

void start_gpus_in_background() {
  if (starting_in.exchange(fork_generation()) != fork_generation())
    std::thread(start_gpus).detach();
}

bool all_gpus_started() { return started.load(std::memory_order_acquire); }

}  // namespace abreast::detail
