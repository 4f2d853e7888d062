#include "graph/queue.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "plan/plan.h"
#include "report/at_exit.h"
#include "schedule/execute.h"
#include "support/fork.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

constexpr std::size_t most_nodes = 4096;
constexpr Index most_imported_bytes = 256 * MiB;
constexpr std::size_t most_unseen_failures = 64;

class SpareQueues {
 public:
  static SpareQueues& instance() {
    static auto* const spares = new SpareQueues;
    return *spares;
  }

  /// Null if there is none.
  Queue* take() {
    const std::scoped_lock lock(mutex_);
    if (queues_.empty()) return nullptr;
    Queue* queue = queues_.back();
    queues_.pop_back();
    return queue;
  }

  void give_back(Queue* queue) {
    const std::scoped_lock lock(mutex_);
    queues_.push_back(queue);
  }

 private:
  SpareQueues() { hold_across_fork(mutex_); }

  std::mutex mutex_;
  std::vector<Queue*> queues_;
};

thread_local Queue* this_threads_queue = nullptr;

bool is_exposed(const Port& port) {
  return port.view.storage && TrackedStorage::of(port.view).exposures > 0;
}

}  // namespace

Queue::Queue() { hold_across_fork(mutex_); }

Queue& Queue::of_this_thread() {
  if (this_threads_queue != nullptr) return *this_threads_queue;
  struct Farewell {
    ~Farewell() {
      Queue* queue = std::exchange(this_threads_queue, nullptr);
      queue->exchange_devices(nullptr);
      queue->exchange_journal(nullptr);
      queue->unseen_.clear();
      SpareQueues::instance().give_back(queue);
    }
  };
  this_threads_queue = SpareQueues::instance().take();
  if (this_threads_queue == nullptr) this_threads_queue = new Queue;
  // A destructor that records work after this one has run gets a queue that is never handed back.
  thread_local const Farewell farewell;
  return *this_threads_queue;
}

DeviceList& Queue::devices() { return devices_ ? *devices_ : DeviceList::default_list(); }

Journal* Queue::journal() const { return journal_ ? journal_.get() : journal_for_exit(); }

std::shared_ptr<DeviceList> Queue::exchange_devices(std::shared_ptr<DeviceList> devices) {
  flush();
  const std::scoped_lock lock(mutex_);
  return std::exchange(devices_, std::move(devices));
}

std::shared_ptr<Journal> Queue::exchange_journal(std::shared_ptr<Journal> journal) {
  flush();
  const std::scoped_lock lock(mutex_);
  return std::exchange(journal_, std::move(journal));
}

bool Queue::try_to_push(Node& node, Check& check, bool despite_conflicts) {
  TrackedStorage::Queues conflicts;
  std::unique_lock lock(mutex_);
  for (const Port& port : node.ports) {
    if (!port.view.storage) continue;
    TrackedStorage::of(port.view).note_use(*this, byte_range(port.view), port.writes(), conflicts);
  }
  if (!conflicts.empty() && !despite_conflicts) {
    lock.unlock();
    for (Queue* other : conflicts) other->flush();
    return false;
  }
  if (check) checks_.emplace_back(nodes_.size(), std::move(check));
  nodes_.push_back(std::move(node));
  const bool full = nodes_.size() >= most_nodes;
  lock.unlock();
  if (full) flush();
  return true;
}

void Queue::record(Node&& node, Check check) {
  devices();  // a bad ABREAST_DEVICES is an error of the first call
  // The copy also keeps the planner from taking a borrowed array for a dead one.
  std::optional<Node> exposed;
  if (std::ranges::any_of(node.ports, is_exposed)) exposed = node;
  // What other threads record after their work has been flushed once is not ordered before this.
  if (!try_to_push(node, check, false)) try_to_push(node, check, true);
  if (exposed) settle_exposed(*exposed);
}

// Foreign code sees only the host's copy, and may change it as soon as this call returns.
void Queue::settle_exposed(const Node& node) {
  flush();
  for (const Port& port : node.ports) {
    if (!is_exposed(port)) continue;
    TrackedStorage& storage = TrackedStorage::of(port.view);
    const PostponeFork no_fork;
    visit_on_host(storage, byte_range(port.view), Access::update, journal(), [](std::byte*) {});
    if (const auto failure = port.writes() ? storage.failure_in(port.view) : nullptr) {
      storage.mark(port.view, nullptr);
      failure->raise();
    }
  }
}

void Queue::before_import(Index bytes) {
  if (imported_in_round_ == round_ && imported_bytes_ > most_imported_bytes) flush();
  if (std::exchange(imported_in_round_, round_) != round_) imported_bytes_ = 0;
  imported_bytes_ += bytes;
}

void Queue::flush() {
  const PostponeFork no_fork;
  const std::scoped_lock lock(mutex_);
  Failures failures;  // by node; empty while there are none
  if (!nodes_.empty()) run_steps(failures);
  spread_failures(failures);
  nodes_.clear();
  checks_.clear();
  ++round_;
}

void Queue::blame(std::span<const NodeId> nodes, Failures& failures) {
  const auto failure = std::make_shared<Failure>(std::current_exception());
  failures.resize(nodes_.size());
  for (const NodeId node : nodes) failures[node] = failure;
}

void Queue::remember_unseen(const std::shared_ptr<Failure>& failure) {
  std::erase_if(unseen_, [](const auto& earlier) { return earlier->was_raised(); });
  if (unseen_.size() < most_unseen_failures && std::ranges::count(unseen_, failure) == 0)
    unseen_.push_back(failure);
}

void Queue::run_steps(Failures& failures) try {
  DeviceList& list = devices();
  for (const Plan plan = make_plan(nodes_, list); const PlannedStep& step : plan.steps) {
    try {
      const Shares shares = list.place(step);
      for (const Share& share : shares) {
        Memory* memory = &share.device->memory();
        if (std::ranges::find(busy_, memory) == busy_.end()) busy_.push_back(memory);
      }
      execute(step, shares, journal());
    } catch (...) {
      blame(step.nodes, failures);
    }
  }
} catch (...) {
  std::vector<NodeId> all(nodes_.size());
  std::iota(all.begin(), all.end(), 0);
  blame(all, failures);
}

// This goes by calls, not by steps, so fusion has no say in which results an error marks.
void Queue::spread_failures(Failures& failures) {
  auto check = checks_.begin();
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    std::shared_ptr<Failure> failure;
    for (const Port& port : nodes_[id].ports) {
      if (failure || !port.view.storage || port.access == Access::write) continue;
      failure = TrackedStorage::of(port.view).failure_in(port.view);
    }
    if (check != checks_.end() && check->first == id) {
      try {
        if (!failure) check->second();
      } catch (...) {
        blame({&id, 1}, failures);
      }
      ++check;
    }
    if (!failure && !failures.empty() && failures[id]) {
      failure = failures[id];
      remember_unseen(failure);
    }
    for (const Port& port : nodes_[id].ports) {
      if (port.writes()) TrackedStorage::of(port.view).mark(port.view, failure);
    }
  }
}

void Queue::finish() {
  flush();
  std::unique_lock lock(mutex_);
  const SmallVector<Memory*, 8> busy(busy_.begin(), busy_.end());
  busy_.clear();
  lock.unlock();
  for (Memory* memory : busy) memory->synchronize();
}

void Queue::raise_unseen_failure() {
  std::unique_lock lock(mutex_);
  const Failures failures = std::exchange(unseen_, {});
  lock.unlock();
  for (const auto& failure : failures) {
    if (!failure->was_raised()) failure->raise();
  }
}

void settle(const View& view, bool for_writing) {
  TrackedStorage& storage = TrackedStorage::of(view);
  const Range bytes = for_writing ? everything : byte_range(view);
  for (Queue* queue : storage.conflicts_with(bytes, for_writing)) queue->flush();
  if (const auto failure = storage.failure_in(view)) failure->raise();
}

}  // namespace abreast::detail
