#pragma once

#include <optional>

#include "abreast/detail/view.h"
#include "support/function_ref.h"
#include "support/range.h"

// The geometry of strided views.
namespace abreast::detail {

Index product(const Shape& extents);

/// 0, 1, ... in row-major order, and the reverse in column-major order.
Shape axis_order(std::size_t rank, Order order = Order::row_major);

/// The axes from the outermost in memory to the innermost. Broadcast and unit axes keep their
/// place.
Shape memory_order(const Layout& layout);

/// The strides of an array without gaps whose axes lie in memory in `order`.
Shape dense_strides(const Shape& shape, const Shape& order);

/// Only the listed axes, in that order.
Layout select_axes(const Layout& layout, const Shape& axes);

void prepend_axis(Layout& layout, Index extent, Index stride);

/// Cuts two layouts of one shape into the blocks that a cyclic move by `shifts` keeps together.
void for_each_rolled_block(const Layout& to, const Layout& from, const Shape& shifts,
                           FunctionRef<void(const Layout& to, const Layout& from)> action);

/// The offsets that the axes from `first_axis` on reach from `start`.
inline Range reach(const Layout& layout, Index start, std::size_t first_axis) {
  Index low = start;
  Index high = start + 1;
  for (std::size_t axis = first_axis; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] == 0) return {};
    const Index span = (layout.shape[axis] - 1) * layout.strides[axis];
    low += std::min<Index>(span, 0);
    high += std::max<Index>(span, 0);
  }
  return {low, high};
}

/// From the first to the last byte of the elements, or of those in some rows of axis 0.
inline Range byte_range(const Layout& layout) {
  return reach(layout, layout.offset, 0).scaled(itemsize(layout.dtype));
}
Range byte_range(const Layout& layout, Range rows);

/// The bytes of the elements and no others, unless those lie in more than 4096 runs.
std::optional<RangeSet> exact_bytes(const Layout& layout);

/// Whether the elements fill their byte range, in any order.
bool is_dense(const Layout& layout);

/// Whether the axes in `order` run through memory with no gaps, the last one fastest.
bool is_dense_in(const Layout& layout, const Shape& order);

/// Whether the byte range of a row of axis 0, in either view of one storage, stays clear of all
/// other rows in both.
bool have_separate_rows(const Layout& a, const Layout& b);

/// False only if two views of one storage are sure to have no element in common.
bool may_overlap(const Layout& a, const Layout& b);

/// Whether each index means the same element in both.
bool same_elements(const Layout& a, const Layout& b);

/// True only if `outer` has all elements of `inner`.
bool covers(const Layout& outer, const Layout& inner);

}  // namespace abreast::detail
