#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace abreast::matlab {

/// Only its own thread may call the interpreter. So a call of the library whose callbacks come on
/// any thread runs on another one, and they send their work here.
class Errands {
 public:
  /// On the interpreter's thread, which does the errands until `job` has ended.
  void serve(const std::function<void()>& job) {
    std::future<void> ending = std::async(std::launch::async, [&] {
      std::packaged_task<void()> task(job);
      task();
      post({});
      task.get_future().get();
    });
    for (auto errand = next(); errand.valid(); errand = next()) errand();
    ending.get();
  }

  /// Waits until it is done.
  int send(const std::function<int()>& work) {
    std::packaged_task<int()> errand(work);
    std::future<int> result = errand.get_future();
    post(std::move(errand));
    return result.get();
  }

 private:
  void post(std::packaged_task<int()> errand) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(errand));
    posted_.notify_one();
  }

  std::packaged_task<int()> next() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !waiting_.empty(); });
    std::packaged_task<int()> errand = std::move(waiting_.front());
    waiting_.pop_front();
    return errand;
  }

  std::mutex mutex_;  // guards `waiting_`, in which an empty task marks the end
  std::condition_variable posted_;
  std::deque<std::packaged_task<int()>> waiting_;
};

}  // namespace abreast::matlab
