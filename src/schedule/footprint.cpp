#include "schedule/footprint.h"

#include <algorithm>

#include "support/units.h"

namespace abreast::detail {
namespace {

/// For a replica's margins and the pool's rounding.
Index with_slack(Index bytes) { return bytes + bytes / 16; }

bool is_partial(const Use& use) { return use.access == Access::accumulate; }

}  // namespace

bool divides(const Step& step, const Use& use) {
  return 2 * use.bytes({0, 1}).size() <= use.bytes({0, step.rows}).size();
}

Parts parts_of(const Step& step, Range rows) {
  Parts parts;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || rows.empty()) continue;
    Part part = {use.storage,  use.bytes(rows), use.needs_old_bytes(),
                 use.writes(), use.last,        divides(step, use)};
    for (std::size_t i = 0; i < parts.size();) {
      const Part& other = parts[i];
      if (other.storage != part.storage || !other.bytes.overlaps(part.bytes)) {
        ++i;
        continue;
      }
      part.bytes = part.bytes.hull(other.bytes);
      part.read |= other.read;
      part.written |= other.written;
      part.divides &= other.divides;
      parts.erase(i);
    }
    parts.push_back(part);
  }
  return parts;
}

bool can_split(const Step& step) {
  for (const Use& a : step.uses) {
    for (const Use& b : step.uses) {
      const bool both_write = a.writes() && b.writes() && a.storage == b.storage;
      if (both_write && !(is_partial(a) && is_partial(b)) &&
          !have_separate_rows(a.layout, b.layout))
        return false;
    }
  }
  return step.rows > 1;
}

bool overwrites_input(const Step& step) {
  for (const Use& written : step.uses) {
    if (!written.writes() || is_partial(written)) continue;
    for (const Use& read : step.uses) {
      const bool shares = read.reads() && written.storage == read.storage;
      if (shares && may_overlap(written.layout, read.layout)) return true;
    }
  }
  return false;
}

// A storage has one block in each memory, which spans all of its uses.
Index bytes_to_hold(const Step& step, Range rows) {
  Index total = 0;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr) continue;
    if (is_partial(use)) total += use.bytes(rows).size();
    if (std::ranges::find(step.uses, use.storage, &Use::storage) != &use) continue;
    Range span;
    for (const Use& other : step.uses) {
      if (other.storage == use.storage) span = span.hull(other.bytes(rows));
    }
    total += with_slack(span.size());
  }
  if (rows.size() == step.rows) return total;
  const double part = static_cast<double>(rows.size()) / static_cast<double>(step.rows);
  return total + with_slack(static_cast<Index>(part * step.cost.exchanged_bytes));
}

bool fits(const Step& step, const Share& share) {
  const Index capacity = share.device->memory().capacity();
  auto most = static_cast<Index>(step.cost.exchanged_bytes);
  for (const Use& use : step.uses) most += use.storage != nullptr ? use.storage->bytes() : 0;
  return 4 * most < capacity || share.device->is_host() ||
         bytes_to_hold(step, share.rows) <= capacity;
}

bool can_stream(const Step& step, const Share& share) {
  if (share.device->is_host() || step.task->cooperative() || !can_split(step)) return false;
  for (const Use& use : step.uses) {
    if (use.storage != nullptr && !use.storage->is_contiguous()) return false;
    if (use.writes() && !is_partial(use) && !divides(step, use)) return false;
  }
  Index least = 0;
  for (const Part& part : parts_of(step, share.rows.piece(0, 1))) least += part.bytes.size();
  return with_slack(least) <= share.device->memory().capacity();
}

}  // namespace abreast::detail
