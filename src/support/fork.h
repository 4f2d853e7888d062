#pragma once

#include <atomic>
#include <mutex>

// A forked child has one thread. It must find no lock held, and no worker that it counts on.
namespace abreast::detail {

extern std::atomic<int> forks_so_far;

/// How many forks lie between the first process and this one.
inline int fork_generation() { return forks_so_far.load(std::memory_order_relaxed); }

/// Keeps `fork` waiting, so that a child never inherits a step that is half done.
class PostponeFork {
 public:
  PostponeFork();
  PostponeFork(const PostponeFork&) = delete;
  PostponeFork& operator=(const PostponeFork&) = delete;
  ~PostponeFork();
};

/// Waits until no other thread postpones forks. One that tries again never returns.
void stop_other_threads();

/// Has `fork` take this mutex first. It must live for ever, and not be held around another such.
void hold_across_fork(std::mutex& mutex);

}  // namespace abreast::detail
