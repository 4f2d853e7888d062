#include "devices/cpu/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <limits>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "devices/cpu/limits.h"
#include "support/fork.h"
#include "support/spin_until.h"

// Null in a program without OpenMP.
extern "C" [[gnu::weak]] int omp_get_num_threads();

namespace abreast::detail {
namespace {

constexpr int no_limit = std::numeric_limits<int>::max();

thread_local bool inside_loop = false;
thread_local int most_threads = no_limit;

struct Loop {
  Index count;
  FunctionRef<void(Index)> body;
  int most_helpers;
  std::atomic<Index> next = 0;
  std::atomic<int> helpers = 0;
  std::atomic_flag failed = {};
  std::exception_ptr error = nullptr;  // written by the thread that sets `failed`

  bool wants_help() const { return next < count && helpers < most_helpers; }

  void work() {
    inside_loop = true;
    try {
      for (Index i = next++; i < count; i = next++) body(i);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) error = std::current_exception();
    }
    inside_loop = false;
  }
};

}  // namespace

class ThreadPool::Workers {
 public:
  const int generation = fork_generation();

  void start(int count) {
    for (int i = 0; i < count; ++i) std::thread([this] { serve(); }).detach();
  }

  void run(Loop& loop) {
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    ++posted_;
    lock.unlock();
    work_posted_.notify_all();

    loop.work();

    lock.lock();
    std::erase(loops_, &loop);
    lock.unlock();
    const auto finished = [&] { return loop.helpers == 0; };
    if (spin_until(finished)) return;
    lock.lock();
    helper_left_.wait(lock, finished);
  }

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      if (const auto open = std::ranges::find_if(loops_, &Loop::wants_help); open != loops_.end()) {
        Loop& loop = **open;
        ++loop.helpers;
        lock.unlock();
        loop.work();
        lock.lock();
        if (--loop.helpers == 0) helper_left_.notify_all();
        continue;
      }
      const auto news = [this, seen = posted_.load()] { return posted_ != seen; };
      lock.unlock();
      if (spin_until(news)) continue;
      lock.lock();
      work_posted_.wait(lock, news);
    }
  }

  std::mutex mutex_;  // guards `loops_`, and every change of `posted_` and of a loop's `helpers`
  std::vector<Loop*> loops_;
  std::atomic<unsigned> posted_ = 0;
  std::condition_variable work_posted_;
  std::condition_variable helper_left_;
};

ThreadPool::Limit::Limit(int threads) { most_threads = std::max(threads, 1); }

ThreadPool::Limit::~Limit() { most_threads = no_limit; }

int ThreadPool::available() const {
  if (inside_loop) return 1;
  const int team = omp_get_num_threads != nullptr ? omp_get_num_threads() : 1;
  if (team == 1) return std::min(threads_, most_threads);
  return std::clamp(host_limits().threads / team, 1, std::min(threads_, most_threads));
}

ThreadPool::Workers& ThreadPool::workers() {
  Workers* current = workers_;
  if (current != nullptr && current->generation == fork_generation()) return *current;
  auto fresh = std::make_unique<Workers>();
  if (!workers_.compare_exchange_strong(current, fresh.get())) return *current;
  current = fresh.release();
  current->start(threads_ - 1);
  return *current;
}

void ThreadPool::for_each(Index count, FunctionRef<void(Index)> body) {
  if (count <= 1 || available() == 1) {
    for (Index i = 0; i < count; ++i) body(i);
    return;
  }
  Loop loop = {count, body, available() - 1};
  workers().run(loop);
  if (loop.error) std::rethrow_exception(loop.error);
}

ThreadPool& copying_threads() {
  // Three let a copy in, a step and a copy out overlap. Twelve fill a PCIe 5 link.
  static auto* const instance = new ThreadPool(std::clamp(host_limits().threads * 3 / 4, 3, 12));
  return *instance;
}

}  // namespace abreast::detail
