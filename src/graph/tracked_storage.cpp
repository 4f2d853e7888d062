#include "graph/tracked_storage.h"

#include <algorithm>

#include "graph/queue.h"
#include "support/layout.h"

namespace abreast::detail {

void TrackedStorage::find_conflicts(const Queue* asking, Range bytes, bool writes,
                                    Queues& conflicts) {
  for (const Pending& entry : pending_) {
    if (entry.queue == asking) continue;
    const bool overlaps = entry.writes.overlaps(bytes) || (writes && entry.reads.overlaps(bytes));
    if (overlaps && entry.round == entry.queue->round()) conflicts.push_back(entry.queue);
  }
}

void TrackedStorage::note_use(Queue& queue, Range bytes, bool writes, Queues& conflicts) {
  const std::scoped_lock lock(mutex_);
  find_conflicts(&queue, bytes, writes, conflicts);
  Pending* own = std::ranges::find(pending_, &queue, &Pending::queue);
  if (own == pending_.end()) {
    own = &pending_.emplace_back(Pending{&queue, queue.round()});
  } else if (own->round != queue.round()) {
    *own = {&queue, queue.round()};
  }
  (writes ? own->writes : own->reads).add(bytes);
}

TrackedStorage::Queues TrackedStorage::conflicts_with(Range bytes, bool writes) {
  const std::scoped_lock lock(mutex_);
  Queues conflicts;
  find_conflicts(nullptr, bytes, writes, conflicts);
  return conflicts;
}

std::shared_ptr<Failure> TrackedStorage::failure_in(const Layout& layout) {
  if (!has_marks_) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (const Mark& mark : marks_) {
    if (mark.bytes.overlaps(byte_range(layout)) && may_overlap(mark.layout, layout)) {
      return mark.failure;
    }
  }
  return nullptr;
}

void TrackedStorage::mark(const Layout& layout, std::shared_ptr<Failure> failure) {
  if (!failure && !has_marks_) return;
  const std::scoped_lock lock(mutex_);
  const Range bytes = byte_range(layout);
  if (is_dense(layout)) {
    for (Mark& mark : marks_) mark.bytes.remove(bytes);
  }
  std::erase_if(
      marks_, [&](const Mark& mark) { return mark.bytes.empty() || covers(layout, mark.layout); });
  if (failure) marks_.push_back({layout, RangeSet(bytes), std::move(failure)});
  has_marks_ = !marks_.empty();
}

}  // namespace abreast::detail
