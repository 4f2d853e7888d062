#include "support/range.h"

namespace abreast::detail {

std::size_t RangeSet::first_after(Index index) const {
  return std::ranges::partition_point(ranges_, [&](Range r) { return r.end <= index; }) - begin();
}

void RangeSet::merge(Range range) {
  const std::size_t at = first_after(range.begin - 1);
  if (at == ranges_.size() || ranges_[at].begin > range.end) {
    ranges_.insert(at, range);
    return;
  }
  ranges_[at] = ranges_[at].hull(range);
  while (at + 1 < ranges_.size() && ranges_[at + 1].begin <= range.end) {
    ranges_[at] = ranges_[at].hull(ranges_[at + 1]);
    ranges_.erase(at + 1);
  }
}

void RangeSet::remove(Range range) {
  std::size_t at = first_after(range.begin);
  while (at < ranges_.size() && ranges_[at].overlaps(range)) {
    const Range before = {ranges_[at].begin, range.begin};
    const Range after = {range.end, ranges_[at].end};
    if (before.empty() && after.empty()) {
      ranges_.erase(at);
    } else if (before.empty()) {
      ranges_[at++] = after;
    } else {
      ranges_[at++] = before;
      if (!after.empty()) ranges_.insert(at, after);
    }
  }
}

bool RangeSet::overlaps(Range range) const {
  const std::size_t at = first_after(range.begin);
  return at < ranges_.size() && ranges_[at].overlaps(range);
}

bool RangeSet::contains(Range range) const {
  const std::size_t at = first_after(range.begin);
  return range.empty() || (at < ranges_.size() && ranges_[at].contains(range));
}

RangeSet RangeSet::intersection(Range range) const {
  RangeSet result;
  for (const Range* r = begin() + first_after(range.begin); r != end() && r->overlaps(range); ++r) {
    result.ranges_.push_back(r->intersection(range));
  }
  return result;
}

Index RangeSet::size() const {
  Index total = 0;
  for (const Range range : ranges_) total += range.size();
  return total;
}

}  // namespace abreast::detail
