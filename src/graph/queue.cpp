#include "graph/queue.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "graph/exposure.h"
#include "graph/seam.h"
#include "graph/stand_in.h"
#include "graph/unwanted.h"
#include "report/at_exit.h"
#include "support/fail.h"
#include "support/fork.h"
#include "support/interpreter.h"
#include "support/layout.h"
#include "support/scope_exit.h"

namespace abreast::detail {
namespace {

/// Enough for a batch to repay its launch, and few enough to stay in the cache.
constexpr std::size_t most_nodes = 256;
/// After a wait the devices are idle, and a loop of nothing but library calls starts them sooner.
constexpr std::size_t first_calls = 64;
constexpr Index most_imported_bytes = 256 * MiB;

thread_local Queue* this_threads_queue = nullptr;
thread_local bool out_of_reach = false;

void require_reach() {
  if (!out_of_reach) return;
  fail(Error::Kind::value,
       "a kernel's callback cannot use Abreast's arrays; pass them as arguments");
}

/// Counts the times that work has moved to a queue of no thread.
std::atomic<std::uint64_t> times_set_aside = 0;

/// Returns false if some of the work may have moved to another queue instead of running.
bool flush_all(const TrackedStorage::Queues& queues, std::uint64_t times_before) {
  for (Queue* queue : queues) queue->flush();
  return times_set_aside == times_before;
}

bool uses_exposed(const Node& node) {
  return std::ranges::any_of(
      node.ports, [](const Port& port) { return port.view.storage && is_exposed(port.view); });
}

bool uses_unusual(const Node& node) {
  return std::ranges::any_of(node.ports, [](const Port& port) {
    return port.view.storage && TrackedStorage::of(port.view).is_unusual();
  });
}

}  // namespace

class Queue::Spares {
 public:
  static Queue* take() {
    std::unique_lock lock(instance().mutex_);
    std::vector<Queue*>& queues = instance().queues_;
    if (queues.empty()) {
      lock.unlock();
      return new Queue;
    }
    Queue* queue = queues.back();
    queues.pop_back();
    return queue;
  }

  static void give_back(Queue* queue) {
    const std::scoped_lock lock(instance().mutex_);
    instance().queues_.push_back(queue);
  }

 private:
  Spares() { hold_across_fork(mutex_); }

  static Spares& instance() {
    static auto* const spares = new Spares;
    return *spares;
  }

  std::mutex mutex_;
  std::vector<Queue*> queues_;
};

Queue::Queue() { hold_across_fork(mutex_); }

Queue::OutOfReach::OutOfReach() : hidden_(std::exchange(this_threads_queue, nullptr)) {
  out_of_reach = true;
}

Queue::OutOfReach::~OutOfReach() {
  out_of_reach = false;
  this_threads_queue = hidden_;
}

bool Queue::OutOfReach::holds() { return out_of_reach; }

Queue& Queue::of_this_thread() {
  if (this_threads_queue != nullptr) return *this_threads_queue;
  require_reach();
  struct Farewell {
    ~Farewell() {
      Queue* queue = std::exchange(this_threads_queue, nullptr);
      queue->exchange_devices(nullptr);
      queue->change_journals([&] { queue->journal_ = nullptr; });
      queue->unseen_.clear();
      Spares::give_back(queue);
    }
  };
  // It ends after the farewell. A bad setting is an error here, before there is anything to undo.
  thread_local const ReportedThread reported;
  Queue* queue = this_threads_queue = Spares::take();
  // A destructor that records work after this one has run gets a queue that is never handed back.
  thread_local const Farewell farewell;
  const std::scoped_lock lock(queue->mutex_);
  queue->has_thread_ = true;
  queue->count_time_inside();
  return *queue;
}

DeviceList& Queue::devices() { return devices_ ? *devices_ : DeviceList::default_list(); }

Journal* Queue::journal() const { return journal_ ? journal_.get() : ledger_for_exit(); }

std::shared_ptr<DeviceList> Queue::exchange_devices(std::shared_ptr<DeviceList> devices) {
  flush(Interrupts::deferred);
  const std::scoped_lock lock(mutex_);
  return std::exchange(devices_, std::move(devices));
}

void Queue::change_journals(FunctionRef<void()> change) {
  flush(Interrupts::deferred);
  const std::scoped_lock lock(mutex_);
  change();
  journal_ = Journal::without_closed(journal_);
  count_time_inside();
}

void Queue::open_journal(std::shared_ptr<Journal> inner) {
  change_journals([&] {
    inner->enclose_in({journal_, journal()});  // the program's own has no owner
    journal_ = std::move(inner);
  });
}

void Queue::close_journal(Journal& journal) {
  change_journals([&] { journal.close(); });
}

void Queue::count_time_inside() const {
  TimeInside::count_in(journal() != nullptr ? &journal()->time_inside() : nullptr);
}

void Queue::note_uses(std::span<const Port> ports, TrackedStorage::Queues& conflicts,
                      std::uint64_t round) {
  for (const Port& port : ports) {
    if (!port.view.storage) continue;
    TrackedStorage::of(port.view).note_use(*this, round, byte_range(port.view), port.writes(),
                                           conflicts);
  }
}

bool Queue::is_due_with(Node::Kind next) const {
  const std::size_t count = nodes_.size() + 1;
  return count >= most_nodes ||
         (count == first_calls && !is_under_way_ && next == Node::Kind::call &&
          std::ranges::count(nodes_, next, &Node::kind) == std::ssize(nodes_));
}

bool Queue::try_to_push(Node& node, FunctionRef<bool()> still_may) {
  // What other threads record after their work has been flushed once is not ordered before this.
  for (bool others_flushed = false;;) {
    const std::uint64_t times_before = times_set_aside;
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || run_) {
      lock = {};
      flush();
      continue;
    }
    TrackedStorage::Queues conflicts;
    note_uses(node.ports, conflicts, round_);
    if (!still_may()) return false;
    if (conflicts.empty() || others_flushed) {
      const bool is_due = is_due_with(node.kind);
      nodes_.push_back(std::move(node));
      if (!is_due) return true;
      break;
    }
    lock.unlock();
    others_flushed = flush_all(conflicts, times_before);
  }
  make_headway();
  return true;
}

void Queue::record(Node&& node) {
  devices();  // a bad ABREAST_DEVICES is an error of the first call
  if (uses_unusual(node) && divert(node)) return;
  if (!try_to_push(node, [&] { return !uses_exposed(node); })) record_exposed(std::move(node));
}

void Queue::record_new(Node::Kind kind, FunctionRef<void(Node&)> fill) {
  devices();
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || run_ || is_due_with(kind)) {
    lock = {};
    Node node = {kind};
    fill(node);
    return record(std::move(node));
  }
  Node& node = nodes_.emplace_back(kind);
  try {
    fill(node);
  } catch (...) {
    nodes_.pop_back();
    throw;
  }
  if (!uses_unusual(node)) {
    TrackedStorage::Queues conflicts;
    const std::span<const Port> ports = node.ports;
    const bool is_call = kind == Node::Kind::call;
    TrackedStorage::of((is_call ? ports.back() : ports.front()).view).note_first_write(*this);
    note_uses(ports.subspan(is_call ? 0 : 1, ports.size() - 1), conflicts, round_);
    if (conflicts.empty() && !uses_exposed(node)) return;
  }
  Node held_up = std::move(node);
  nodes_.pop_back();
  lock.unlock();
  record(std::move(held_up));
}

// Foreign code sees only its own copy, and may change it as soon as this call returns.
void Queue::record_exposed(Node&& node) {
  // The copy also keeps the planner from taking a borrowed array for a dead one.
  const auto ports = node.ports;
  const Waiting waiting;
  // This node cannot be set aside, but the work before it can.
  if (has_interpreter()) flush();
  for (const Port& port : ports) {
    await_foreign_work(port.view);
    hand_back(port.view, journal());  // another thread may have a copy out that is stale by now
  }
  for (bool pushed = false; !pushed;) {
    Device* only = only_device_for(node);
    auto usual = only != nullptr ? exchange_devices(std::make_shared<DeviceList>(*only)) : devices_;
    const ScopeExit restore([&] { exchange_devices(std::move(usual)); });
    pushed = try_to_push(node, [&] { return only_device_for(node) == only; });
    flush(Interrupts::deferred);
  }
  for (const Port& port : ports) hand_back(port.view, journal());
  for (const Port& port : ports) {
    if (!port.writes() || !is_exposed(port.view)) continue;
    TrackedStorage& storage = TrackedStorage::of(port.view);
    if (const auto failure = storage.failure_in(port.view)) {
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

void Queue::make_headway() { run_until(Extent::to_a_seam, Interrupts::allowed); }

void Queue::flush(Interrupts interrupts) { run_until(Extent::all, interrupts); }

void Queue::run_until(Extent extent, Interrupts interrupts) {
  const Waiting waiting;
  const bool is_own = this == this_threads_queue;
  if (is_own && !set_aside_.empty()) forget_unwanted_work();
  for (bool is_done = false; !is_done;) {
    is_done = run_for_a_while(extent, has_interpreter());
    // A long loop of short runs, as in a simulation, never pauses.
    if (is_done &&
        (extent == Extent::all || !has_interpreter() || since_interrupts_.seconds() < 0.1))
      return;
    if (is_own) since_interrupts_ = {};
    try {
      if (interrupts == Interrupts::allowed) check_for_interrupt();
    } catch (...) {
      if (is_own) set_aside();
      throw;
    }
  }
}

bool Queue::run_for_a_while(Extent extent, bool may_pause) {
  const PostponeFork no_fork;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!may_pause) {
    lock.lock();
  } else if (!lock.try_lock()) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    return false;
  }
  if (!has_thread_ && !run_) drop_unwanted(nodes_);
  while (!nodes_.empty()) {
    const std::size_t count = extent == Extent::all ? nodes_.size() : find_seam(nodes_);
    Run& run = run_ ? *run_ : run_.emplace(std::span(nodes_).first(count), devices(), plans_);
    if (!run.go_on(backlog_, journal(), may_pause)) return false;
    run.mark_results(unseen_);
    const auto end = nodes_.begin() + static_cast<std::ptrdiff_t>(run.node_count());
    run_.reset();
    nodes_.erase(nodes_.begin(), end);
    if (extent == Extent::to_a_seam) break;
  }
  is_under_way_ = extent == Extent::to_a_seam;
  // The nodes that are left are noted for the next round first, so no other thread can miss them.
  TrackedStorage::Queues ordered_already;
  for (const Node& node : nodes_) note_uses(node.ports, ordered_already, round_ + 1);
  ++round_;
  return true;
}

void Queue::set_aside() {
  Queue* other = set_aside_.emplace_back(Spares::take());
  const Waiting waiting;
  const PostponeFork no_fork;
  const std::scoped_lock lock(mutex_, other->mutex_);
  std::vector<bool> unfinished = run_ ? run_->unfinished() : std::vector<bool>();
  unfinished.resize(nodes_.size(), true);
  if (run_) run_->mark_results(unseen_);
  run_.reset();
  other->has_thread_ = false;
  other->devices_ = devices_;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!unfinished[i]) continue;
    TrackedStorage::Queues ordered_already;
    other->note_uses(other->nodes_.emplace_back(std::move(nodes_[i])).ports, ordered_already,
                     other->round_);
  }
  nodes_.clear();
  ++times_set_aside;
  ++round_;
}

// Work that was set aside holds on to its inputs.
void Queue::forget_unwanted_work() {
  if (since_tidying_.seconds() < 0.1) return;
  since_tidying_ = {};
  std::erase_if(set_aside_, [](Queue* other) {
    std::unique_lock lock(other->mutex_, std::try_to_lock);
    if (!lock || other->run_) return false;
    drop_unwanted(other->nodes_);
    if (!other->nodes_.empty()) return false;
    ++other->round_;
    other->devices_ = nullptr;
    other->unseen_.clear();
    lock.unlock();
    Spares::give_back(other);
    return true;
  });
}

void Queue::finish() {
  const Waiting waiting;
  flush();
  std::unique_lock lock(mutex_);
  Backlog backlog = std::exchange(backlog_, {});
  lock.unlock();
  backlog.synchronize();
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
  require_reach();
  TrackedStorage& storage = TrackedStorage::of(view);
  if (const std::shared_ptr<StandIn> stand_in = storage.stand_in()) {
    stand_in->give_values();
    if (spans_ranks(view)) return settle(view, for_writing);
  }
  const Range bytes = for_writing ? everything : byte_range(view);
  for (bool settled = false; !settled;) {
    const std::uint64_t times_before = times_set_aside;
    settled = flush_all(storage.conflicts_with(bytes, for_writing), times_before);
  }
  if (const auto failure = storage.failure_in(view)) failure->raise();
}

}  // namespace abreast::detail
