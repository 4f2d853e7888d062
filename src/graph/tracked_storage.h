#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "abreast/detail/view.h"
#include "schedule/storage.h"

namespace abreast::detail {

class Queue;

/// An error that was found after its call had returned.
class Failure {
 public:
  explicit Failure(std::exception_ptr error) { error_ = std::move(error); }

  bool was_raised() const { return raised_; }
  [[noreturn]] void raise() {
    raised_ = true;
    std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
  std::atomic<bool> raised_ = false;
};

/// The storage behind an array: it also knows which threads have recorded work on it, and which of
/// its elements came from a failed operation.
class TrackedStorage : public Storage {
 public:
  using Queues = SmallVector<Queue*, 2>;

  using Storage::Storage;

  static TrackedStorage& of(const View& view) {
    return static_cast<TrackedStorage&>(*view.storage);
  }

  /// Notes that `queue` has recorded a use of some bytes. Adds to `conflicts` the other queues
  /// whose work has to come first.
  void note_use(Queue& queue, Range bytes, bool writes, Queues& conflicts);
  /// The queues whose work has to come before a read, or a write, of some bytes.
  Queues conflicts_with(Range bytes, bool writes);

  /// Null unless some element of `layout` may be marked.
  std::shared_ptr<Failure> failure_in(const Layout& layout);
  /// Marks elements that were just written, or clears them if `failure` is null.
  void mark(const Layout& layout, std::shared_ptr<Failure> failure);

  /// The number of pointers through which foreign code can reach the host's copy.
  std::atomic<int> exposures = 0;

 private:
  struct Pending {
    Queue* queue;
    std::uint64_t round;  ///< the entry is stale once the queue has moved on
    RangeSet reads = {};
    RangeSet writes = {};
  };
  struct Mark {
    Layout layout;
    RangeSet bytes;  ///< less those that were overwritten since
    std::shared_ptr<Failure> failure;
  };

  void find_conflicts(const Queue* asking, Range bytes, bool writes, Queues& conflicts);

  std::mutex mutex_;  // guards all below; no other lock is taken under it
  SmallVector<Pending, 1> pending_;
  std::vector<Mark> marks_;
  std::atomic<bool> has_marks_ = false;
};

}  // namespace abreast::detail
