#pragma once

#include "graph/tracked_storage.h"
#include "schedule/journal.h"
#include "support/layout.h"

// Between our calls, the bytes that foreign code can reach are valid only in its memory.
namespace abreast::detail {

inline bool is_exposed(const View& view) {
  TrackedStorage& storage = TrackedStorage::of(view);
  return storage.has_exposures() && storage.exposure().bytes.overlaps(byte_range(view));
}

// These two surround each use of a view. They do nothing unless it is exposed.
void await_foreign_work(const View& view);
void hand_back(const View& view, Journal* journal);

}  // namespace abreast::detail
