#include "support/fork.h"

#include <pthread.h>

#include <atomic>
#include <memory>
#include <vector>

namespace abreast::detail {
namespace {

struct ForkState {
  std::atomic<int> generation = 0;
  std::shared_mutex gate;
  std::mutex list_mutex;
  std::vector<std::mutex*> held;
};

ForkState& state();

void before_fork() {
  state().gate.lock();
  state().list_mutex.lock();
  for (std::mutex* mutex : state().held) mutex->lock();
}

void release_mutexes() {
  for (std::mutex* mutex : state().held) mutex->unlock();
  state().list_mutex.unlock();
}

void in_parent() {
  release_mutexes();
  state().gate.unlock();
}

void in_child() {
  release_mutexes();
  // A read-write lock remembers its writer's thread id, which the child does not have.
  std::construct_at(&state().gate);
  ++state().generation;
}

ForkState& state() {
  static auto* const instance = [] {
    pthread_atfork(before_fork, in_parent, in_child);
    return new ForkState;
  }();
  return *instance;
}

}  // namespace

int fork_generation() { return state().generation.load(std::memory_order_relaxed); }

std::shared_lock<std::shared_mutex> postpone_fork() { return std::shared_lock(state().gate); }

void hold_across_fork(std::mutex& mutex) {
  const std::scoped_lock lock(state().list_mutex);
  state().held.push_back(&mutex);
}

}  // namespace abreast::detail
