#pragma once

#include <optional>
#include <span>
#include <vector>

#include "support/layout.h"

// The geometry of views that are cut among ranks. Every rank works out the parts of all.
namespace abreast::detail {

/// A range for each rank, of indices or of bytes.
using Cuts = std::vector<Range>;

/// In proportion to the shares, at multiples of a power of two where that costs little balance.
/// Sums then need to move no elements.
Cuts cuts_by_shares(Index extent, std::span<const double> shares);

/// Moves the cuts to the nearest multiples. The last end stays.
Cuts rounded(Cuts cuts, Index multiple);

/// The numbers of the blocks, for cuts that are multiples of their length.
Cuts blocks_of(Cuts cuts, Index length);

/// The axis with the longest steps through memory. Nothing if all indices mean one element.
std::optional<std::size_t> outermost_axis(const Layout& layout);

/// Not counting those that it repeats by broadcasting.
Index distinct_size(const Layout& layout);

/// Only some indices of an axis.
Layout part_of(Layout layout, std::size_t axis, Range indices);

/// The indices of an axis that runs forward, by where the first byte of each lies.
Cuts indices_by_bytes(const Layout& layout, std::size_t axis, const Cuts& bytes);

/// The bytes that each rank needs for its indices.
Cuts bytes_by_indices(const Layout& layout, std::size_t axis, const Cuts& indices);

}  // namespace abreast::detail
