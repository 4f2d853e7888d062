#pragma once

#include "graph/tracked_storage.h"
#include "plan/node.h"
#include "schedule/journal.h"
#include "support/layout.h"

// Between our calls, the bytes that foreign code can reach are valid only in its memory.
namespace abreast::detail {

inline bool is_exposed(const View& view) {
  TrackedStorage& storage = TrackedStorage::of(view);
  return storage.has_exposures() && storage.exposure().bytes.overlaps(byte_range(view));
}

/// Null if the node may run anywhere. A write to some of the bytes in an exposed range may not: the
/// whole range would be copied back, over what foreign code has written to the others meanwhile.
Device* only_device_for(const Node& node);

// These do nothing unless the view is exposed.
void await_foreign_work(const View& view);
void hand_back(const View& view, Journal* journal);

}  // namespace abreast::detail
