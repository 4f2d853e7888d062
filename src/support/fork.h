#pragma once

#include <mutex>

// A forked child has one thread. It must find no lock held, and no worker that it counts on.
namespace abreast::detail {

/// How many forks lie between the first process and this one.
int fork_generation();

/// Keeps `fork` waiting, so that a child never inherits a step that is half done.
class PostponeFork {
 public:
  PostponeFork();
  PostponeFork(const PostponeFork&) = delete;
  PostponeFork& operator=(const PostponeFork&) = delete;
  ~PostponeFork();
};

/// Has `fork` take this mutex first. It must live for ever, and not be held around another such.
void hold_across_fork(std::mutex& mutex);

}  // namespace abreast::detail
