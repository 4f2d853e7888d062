#include "distributed/cuts.h"

#include <bit>
#include <cmath>

namespace abreast::detail {

Cuts cuts_by_shares(Index extent, std::span<const double> shares) {
  constexpr Index least_grains_of_rank = 32;
  Cuts cuts;
  double before = 0;
  for (const double share : shares) {
    before += share;
    const Index end = std::llround(before * static_cast<double>(extent));
    cuts.push_back({cuts.empty() ? 0 : cuts.back().end, std::min(end, extent)});
  }
  cuts.back().end = extent;
  const auto grain = std::max<std::uint64_t>(extent / least_grains_of_rank / shares.size(), 1);
  return rounded(std::move(cuts), static_cast<Index>(std::bit_floor(grain)));
}

Cuts rounded(Cuts cuts, Index multiple) {
  const Index extent = cuts.back().end;
  const auto nearest = [&](Index cut) {
    return cut == extent ? cut : std::min((cut + multiple / 2) / multiple * multiple, extent);
  };
  for (Range& range : cuts) range = {nearest(range.begin), nearest(range.end)};
  return cuts;
}

Cuts blocks_of(Cuts cuts, Index length) {
  for (Range& range : cuts) range = {divide_up(range.begin, length), divide_up(range.end, length)};
  return cuts;
}

std::optional<std::size_t> outermost_axis(const Layout& layout) {
  std::optional<std::size_t> found;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const Index longest = found ? std::abs(layout.strides[*found]) : 0;
    if (layout.shape[axis] > 1 && std::abs(layout.strides[axis]) > longest) found = axis;
  }
  return found;
}

Index distinct_size(const Layout& layout) {
  Index size = 1;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] != 0) size *= layout.shape[axis];
  }
  return size;
}

Layout part_of(Layout layout, std::size_t axis, Range indices) {
  layout.offset += indices.begin * layout.strides[axis];
  layout.shape[axis] = indices.size();
  return layout;
}

Cuts indices_by_bytes(const Layout& layout, std::size_t axis, const Cuts& bytes) {
  const Index first = byte_range(layout).begin;
  const Index step = std::max<Index>(layout.strides[axis], 1) * itemsize(layout.dtype);
  const auto index_at = [&](Index byte) {
    return std::min(divide_up(std::max<Index>(byte - first, 0), step), layout.shape[axis]);
  };
  Cuts indices;
  for (const Range range : bytes) indices.push_back({index_at(range.begin), index_at(range.end)});
  return indices;
}

Cuts bytes_by_indices(const Layout& layout, std::size_t axis, const Cuts& indices) {
  Cuts bytes;
  for (const Range range : indices) bytes.push_back(byte_range(part_of(layout, axis, range)));
  return bytes;
}

}  // namespace abreast::detail
