#pragma once

#include "abreast/array.h"

namespace abreast {

/// The same elements, in row-major order, under another shape; one extent may be -1.
/// A view where the strides allow it, and a copy otherwise.
Array reshape(Array x, Shape shape);

Array permute_dims(Array x, const Shape& axes);
/// Reverses the order of the axes.
Array transpose(Array x);
/// Swaps the last two axes.
Array matrix_transpose(Array x);
Array expand_dims(Array x, Index axis = 0);
/// Drops the given axes, which must have extent 1; by default all such axes.
Array squeeze(Array x, const Axes& axes = {});
Array flip(Array x, const Axes& axes = {});
/// A view that cannot be written.
Array broadcast_to(Array x, const Shape& shape);

/// Whether the elements lie in memory in that order, with no gaps.
bool is_contiguous(const Array& x, Order order = Order::row_major);

/// Gathers along one axis, as `numpy.take` does. Negative indices count from the end. An index out
/// of range marks the result and all that depends on it, and is raised on a read or a `wait`.
Array take(Array x, Array indices, Index axis = 0);
Array take_along_axis(Array x, Array indices, Index axis = -1);

}  // namespace abreast
