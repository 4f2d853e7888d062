#pragma once

#include "abreast/array.h"

namespace abreast {

/// The same elements, counted in that order, under another shape; one extent may be -1.
/// A view where the strides allow it, and a copy otherwise.
Array reshape(Array x, Shape shape, Order order = Order::row_major);

Array permute_dims(Array x, const Shape& axes);
/// Puts the axes `from` into the places `to`, and keeps the order of the others.
Array moveaxis(Array x, const Axes& from, const Axes& to);
Array swapaxes(Array x, Index first, Index second);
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
/// Row-major, unless `x` is contiguous in the other order only.
Order order_of(const Array& x);

}  // namespace abreast
