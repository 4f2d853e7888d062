#pragma once

#include <algorithm>
#include <limits>

#include "abreast/shape.h"

namespace abreast::detail {

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return divide_up(a, multiple) * multiple; }

/// From `begin` up to but not including `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  Range intersection(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool overlaps(Range other) const { return !intersection(other).empty(); }
  /// The smallest range that holds both.
  Range hull(Range other) const {
    if (empty()) return other;
    if (other.empty()) return *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  Range scaled(Index factor) const { return {begin * factor, end * factor}; }
  /// The `i`th piece of length `length`; the last one may be shorter.
  Range piece(Index i, Index length) const {
    return {begin + i * length, std::min(end, begin + (i + 1) * length)};
  }
  bool operator==(const Range&) const = default;
};

inline constexpr Range everything = {0, std::numeric_limits<Index>::max()};

/// A set of indices, held as sorted ranges that do not touch.
class RangeSet {
 public:
  RangeSet() = default;
  explicit RangeSet(Range range) { add(range); }

  void add(Range range) {
    if (range.empty()) return;
    if (ranges_.empty()) {
      ranges_.emplace_back(range);
    } else if (!ranges_.front().contains(range)) {
      merge(range);
    }
  }
  void remove(Range range);
  void clear() { ranges_.clear(); }

  bool empty() const { return ranges_.empty(); }
  bool overlaps(Range range) const;
  bool contains(Range range) const;
  RangeSet intersection(Range range) const;
  Index size() const;

  const Range* begin() const { return ranges_.begin(); }
  const Range* end() const { return ranges_.end(); }

 private:
  void merge(Range range);
  /// The position of the first range that ends after `index`.
  std::size_t first_after(Index index) const;

  SmallVector<Range, 1> ranges_;
};

}  // namespace abreast::detail
