#include "support/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace abreast {

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

namespace detail {
namespace {

/// Whether, modulo `period`, the offsets of `a` and `b` lie in windows that are apart. That is so
/// for two columns of a matrix, and for patches side by side.
bool apart_modulo(const Layout& a, const Layout& b, Index period) {
  const auto window = [&](Layout layout) {
    for (Index& stride : layout.strides) stride = stride % period == 0 ? 0 : stride;
    return reach(layout, layout.offset, 0);
  };
  const Range first = window(a);
  const Range second = window(b);
  const Index gap = ((second.begin - first.begin) % period + period) % period;
  return gap >= first.size() && gap + second.size() <= period;
}

bool offsets_may_meet(const Layout& a, const Layout& b) {
  return a.offset == b.offset || std::ranges::none_of(a.strides, [&](Index stride) {
           return std::abs(stride) > 1 && apart_modulo(a, b, std::abs(stride));
         });
}

Layout as_bytes(Layout layout) {
  const Index size = itemsize(layout.dtype);
  for (Index& stride : layout.strides) stride *= size;
  layout.dtype = DType::uint8;
  layout.offset *= size;
  prepend_axis(layout, size, 1);
  return layout;
}

}  // namespace

Index product(const Shape& extents) {
  Index result = 1;
  for (const Index extent : extents) result *= extent;
  return result;
}

Shape axis_order(std::size_t rank, Order order) {
  Shape axes;
  for (std::size_t i = 0; i < rank; ++i) {
    axes.push_back(static_cast<Index>(order == Order::row_major ? i : rank - 1 - i));
  }
  return axes;
}

Shape memory_order(const Layout& layout) {
  Shape order = axis_order(layout.rank());
  const auto step = [&](std::size_t at) {
    return layout.shape[order[at]] > 1 ? std::abs(layout.strides[order[at]]) : 0;
  };
  for (std::size_t outer = 0; outer < order.size(); ++outer) {
    for (std::size_t inner = outer + 1; inner < order.size() && step(outer) != 0; ++inner) {
      if (step(inner) > step(outer)) std::swap(order[outer], order[inner]);
    }
  }
  return order;
}

Shape dense_strides(const Shape& shape, const Shape& order) {
  Shape strides = shape;
  Index stride = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= std::max<Index>(shape[order[i]], 1);
  }
  return strides;
}

Layout select_axes(const Layout& layout, const Shape& axes) {
  Layout result;
  result.dtype = layout.dtype;
  result.offset = layout.offset;
  for (const Index axis : axes) {
    result.shape.push_back(layout.shape[axis]);
    result.strides.push_back(layout.strides[axis]);
  }
  return result;
}

void prepend_axis(Layout& layout, Index extent, Index stride) {
  layout.shape.insert(0, extent);
  layout.strides.insert(0, stride);
}

void for_each_rolled_block(const Layout& to, const Layout& from, const Shape& shifts,
                           FunctionRef<void(const Layout&, const Layout&)> action) {
  const auto axis =
      static_cast<std::size_t>(std::ranges::find_if(shifts, std::identity()) - shifts.begin());
  if (axis == shifts.size()) return action(to, from);
  const auto part = [&](Layout layout, Index start, Index count) {
    layout.offset += start * layout.strides[axis];
    layout.shape[axis] = count;
    return layout;
  };
  Shape others = shifts;
  const Index shift = std::exchange(others[axis], 0);
  const Index rest = to.shape[axis] - shift;
  for_each_rolled_block(part(to, 0, shift), part(from, rest, shift), others, action);
  for_each_rolled_block(part(to, shift, rest), part(from, 0, rest), others, action);
}

Range byte_range(const Layout& layout, Range rows) {
  if (rows.empty()) return {};
  const Index stride = layout.strides[0];
  Range offsets = reach(layout, layout.offset + rows.begin * stride, 1);
  if (offsets.empty()) return {};
  (stride < 0 ? offsets.begin : offsets.end) += (rows.size() - 1) * stride;
  return offsets.scaled(itemsize(layout.dtype));
}

std::optional<RangeSet> exact_bytes(const Layout& layout) {
  Shape axes = memory_order(layout);
  axes.erase_if([&](Index axis) { return layout.shape[axis] == 1 || layout.strides[axis] == 0; });
  Shape outer;
  while (!is_dense(select_axes(layout, axes)) && !axes.empty()) {
    outer.push_back(axes[0]);
    axes.erase(0);
  }
  const Layout starts = select_axes(layout, outer);
  if (starts.size() > 4096) return std::nullopt;
  RangeSet bytes;
  Layout run = select_axes(layout, axes);
  for (Index i = 0; i < starts.size() && layout.size() > 0; ++i) {
    run.offset = layout.offset;
    Index rest = i;
    for (std::size_t axis = starts.rank(); axis-- > 0; rest /= starts.shape[axis]) {
      run.offset += rest % starts.shape[axis] * starts.strides[axis];
    }
    bytes.add(byte_range(run));
  }
  return bytes;
}

bool is_dense(const Layout& layout) {
  // Only broadcasting makes two indices name one element, so counting is enough.
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] == 0) return false;
  }
  return byte_range(layout).size() == layout.size() * itemsize(layout.dtype);
}

bool is_dense_in(const Layout& layout, const Shape& order) {
  Index expected = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    const Index extent = layout.shape[order[i]];
    if (extent != 1 && layout.strides[order[i]] != expected) return layout.size() == 0;
    expected *= extent;
  }
  return true;
}

bool have_separate_rows(const Layout& a, const Layout& b) {
  if (!byte_range(a).overlaps(byte_range(b))) return true;
  const Range row = byte_range(a, {0, 1}).hull(byte_range(b, {0, 1}));
  const Index step = a.strides[0] * itemsize(a.dtype);
  return step == b.strides[0] * itemsize(b.dtype) && row.size() <= std::abs(step);
}

bool may_overlap(const Layout& a, const Layout& b) {
  if (!byte_range(a).overlaps(byte_range(b))) return false;
  // Fields of structs give one storage several dtypes.
  if (a.dtype != b.dtype) return offsets_may_meet(as_bytes(a), as_bytes(b));
  return offsets_may_meet(a, b);
}

bool same_elements(const Layout& a, const Layout& b) {
  if (a.dtype != b.dtype || a.offset != b.offset || a.shape != b.shape) return false;
  for (std::size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

bool covers(const Layout& outer, const Layout& inner) {
  return same_elements(outer, inner) ||
         (byte_range(outer).contains(byte_range(inner)) && is_dense(outer));
}

}  // namespace detail
}  // namespace abreast
