#include "schedule/crew.h"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "support/fork.h"
#include "support/scope_exit.h"

namespace abreast::detail {
namespace {

/// A thread that is lent for one job at a time, and never stopped.
class Hand {
 public:
  using Job = FunctionRef<void(std::size_t)>;

  Hand() {
    std::thread([this] { serve(); }).detach();
  }

  bool survived_forks() const { return generation_ == fork_generation(); }

  void start(const Job& job, std::size_t number) {
    const std::scoped_lock lock(mutex_);
    job_ = &job;
    number_ = number;
    changed_.notify_all();
  }

  void finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return job_ == nullptr; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return job_ != nullptr; });
      (*job_)(number_);
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  const int generation_ = fork_generation();
  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  const Job* job_ = nullptr;
  std::size_t number_ = 0;
};

/// Used only while forks are postponed, so a child never finds it locked.
class IdleHands {
 public:
  Hand* borrow() {
    const std::scoped_lock lock(mutex_);
    if (!idle_.empty() && !idle_.back()->survived_forks()) idle_.clear();
    if (idle_.empty()) return new Hand;
    Hand* hand = idle_.back();
    idle_.pop_back();
    return hand;
  }

  void give_back(Hand* hand) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(hand);
  }

 private:
  std::mutex mutex_;
  std::vector<Hand*> idle_;
};

}  // namespace

void run_side_by_side(std::size_t count, FunctionRef<void(std::size_t)> job) {
  if (count == 1) {
    job(0);
    return;
  }
  static auto* const idle = new IdleHands;
  std::vector<Hand*> hands;
  const ScopeExit dismiss([&] {
    for (Hand* hand : hands) {
      hand->finish();
      idle->give_back(hand);
    }
  });
  // All are found before any starts, or a failure to make one would leave the others waiting.
  while (hands.size() + 1 < count) hands.push_back(idle->borrow());
  for (std::size_t i = 1; i < count; ++i) hands[i - 1]->start(job, i);
  job(0);
}

}  // namespace abreast::detail
