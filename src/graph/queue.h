#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "graph/tracked_storage.h"
#include "plan/node.h"
#include "schedule/journal.h"
#include "schedule/placement.h"

namespace abreast::detail {

/// Looks at results on the host after a node has run, and throws if its data was bad.
using Check = std::function<void()>;

/// The calls that one thread has recorded and not yet run.
///
/// A queue is never destroyed: when its thread ends, it waits for the next new thread. Locks are
/// taken in the order: fork gate, one queue, storages' claims, a storage, a device.
class Queue {
 public:
  static Queue& of_this_thread();

  /// Counts the times that the queue has been run to its end.
  std::uint64_t round() const { return round_; }

  /// Plans and starts all recorded work. Errors mark results and are not thrown. Any thread may
  /// call this; all else is for the queue's own.
  void flush();

  void record(Node&& node, Check check = {});

  /// Announces a copy from host memory. Recorded calls keep such arrays alive, so too many of them
  /// start the work.
  void before_import(Index bytes);

  /// Flushes, and waits for the devices.
  void finish();
  /// Raises the first error of this thread's work that no read has raised, and forgets the rest.
  void raise_unseen_failure();

  DeviceList& devices();
  Journal* journal() const;
  /// These two flush first, and return what was set before. Null stands for the default.
  std::shared_ptr<DeviceList> exchange_devices(std::shared_ptr<DeviceList> devices);
  std::shared_ptr<Journal> exchange_journal(std::shared_ptr<Journal> journal);

 private:
  using Failures = std::vector<std::shared_ptr<Failure>>;

  Queue();

  bool try_to_push(Node& node, Check& check, bool despite_conflicts);
  void run_steps(Failures& failures);
  void spread_failures(Failures& failures);
  void blame(std::span<const std::uint32_t> nodes, Failures& failures);
  void remember_unseen(const std::shared_ptr<Failure>& failure);
  void settle_exposed(const Node& node);

  std::atomic<std::uint64_t> round_ = 0;
  Index imported_bytes_ = 0;
  std::uint64_t imported_in_round_ = 0;

  // Guards all below, and is held while the work is started. The queue's own thread reads
  // `devices_` and `journal_` without it, as no other thread changes them.
  std::mutex mutex_;
  std::shared_ptr<DeviceList> devices_;
  std::shared_ptr<Journal> journal_;
  std::vector<Node> nodes_;
  std::vector<std::pair<std::size_t, Check>> checks_;
  std::vector<Memory*> busy_;
  Failures unseen_;
};

/// Runs the work of all threads that must come before a read, or a write, of `view`, and raises
/// the error that marks it, if any.
void settle(const View& view, bool for_writing = false);

}  // namespace abreast::detail
