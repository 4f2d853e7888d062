#include "support/fork.h"

#include <pthread.h>

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <vector>

namespace abreast::detail {
namespace {

struct ForkState {
  std::shared_mutex gate;
  std::atomic<bool> closed = false;
  std::mutex list_mutex;
  std::vector<std::mutex*> held;
};

ForkState& state();

// A thread that postpones forks would wait for itself. If it forks all the same, that is a library
// starting a helper program, as the CUDA driver may, and the child needs nothing of ours.
thread_local int postponements = 0;

void before_fork() {
  if (postponements > 0) return;
  state().gate.lock();
  state().list_mutex.lock();
  for (std::mutex* mutex : state().held) mutex->lock();
}

void release_mutexes() {
  for (std::mutex* mutex : state().held) mutex->unlock();
  state().list_mutex.unlock();
}

void in_parent() {
  if (postponements > 0) return;
  release_mutexes();
  state().gate.unlock();
}

void in_child() {
  if (postponements > 0) return;
  release_mutexes();
  // A read-write lock remembers its writer's thread id, which the child does not have.
  std::construct_at(&state().gate);
  ++forks_so_far;
}

ForkState& state() {
  static auto* const instance = [] {
    pthread_atfork(before_fork, in_parent, in_child);
    return new ForkState;
  }();
  return *instance;
}

}  // namespace

std::atomic<int> forks_so_far = 0;

PostponeFork::PostponeFork() {
  if (postponements++ > 0) return;
  // The gate itself lets readers overtake a writer.
  if (state().closed) state().closed.wait(true);
  state().gate.lock_shared();
}

PostponeFork::~PostponeFork() {
  if (--postponements == 0) state().gate.unlock_shared();
}

void stop_other_threads() {
  state().closed = true;
  state().gate.lock();
  ++postponements;
}

void hold_across_fork(std::mutex& mutex) {
  const std::scoped_lock lock(state().list_mutex);
  state().held.push_back(&mutex);
}

}  // namespace abreast::detail
