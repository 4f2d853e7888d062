#include "abreast/joining.h"

#include <algorithm>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/stand_in.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;

namespace {

Array part(const Array& x, std::size_t axis, Index start, Index count) {
  View view = x.view();
  view.offset += start * view.strides[axis];
  view.shape[axis] = count;
  return Array(std::move(view));
}

Array join(std::vector<Array> arrays, std::size_t axis, std::string_view name) {
  Shape shape = arrays[0].shape();
  DType dtype = arrays[0].dtype();
  shape[axis] = 0;
  for (const Array& x : arrays) {
    require_value(x, name);
    Shape expected = shape;
    if (x.shape().size() == shape.size()) expected[axis] = x.shape()[axis];
    if (x.shape() != expected) {
      fail(Kind::value, "{}: the shapes {} and {} may differ only along axis {}", name,
           to_string(arrays[0].shape()), to_string(x.shape()), axis);
    }
    shape[axis] += x.shape()[axis];
    check_shape(shape, dtype, name);
    dtype = result_type(dtype, x.dtype());
  }
  Array result(new_view(shape, dtype, memory_order(arrays[0].view()), name));
  if (std::ranges::any_of(arrays, [](const Array& x) { return spans_ranks(x.view()); }))
    let_span(result.view());
  Index start = 0;
  for (Array& x : arrays) {
    const Index count = x.shape()[axis];
    assign(part(result, axis, start, count), std::move(x));
    start += count;
  }
  return result;
}

/// `i % period * stride` along the one long axis of `shape`. Unlike integers, floats are divided by
/// vector instructions.
Array cyclic_offsets(const Shape& shape, Index period, Index stride) {
  const auto indices = [&] { return positions(shape, Shape::filled(shape.size(), 1), "tile"); };
  Array turns = astype(indices() / static_cast<double>(period), DType::int64);
  Array offsets = indices() - std::move(turns) * period;
  return stride == 1 ? offsets : std::move(offsets) * stride;
}

Array tiled_by_copy(const View& x, const Shape& shape) {
  View source = x;
  source.shape = source.strides = {};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    source.shape.push_back(shape[axis] / x.shape[axis]);
    source.strides.push_back(0);
    source.shape.push_back(x.shape[axis]);
    source.strides.push_back(x.strides[axis]);
  }
  return reshape(copy(Array(std::move(source)), Order::row_major), shape);
}

/// A gather fuses with its readers, which a reshaped copy does not. But narrow elements are much
/// quicker to store than their offsets are to compute.
Array tiled(const View& x, const Shape& shape) {
  if (itemsize(x.dtype) < 4 || spans_ranks(x)) return tiled_by_copy(x, shape);
  View source = x;
  source.shape = shape;
  std::optional<Array> offsets;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (x.shape[axis] == shape[axis]) continue;
    source.strides[axis] = 0;
    if (x.shape[axis] == 1) continue;
    source.shape.push_back(x.shape[axis]);
    source.strides.push_back(x.strides[axis]);
    Shape own = Shape::filled(shape.size(), 1);
    own[axis] = shape[axis];
    Array along = cyclic_offsets(own, x.shape[axis], x.strides[axis]);
    offsets = offsets ? std::move(*offsets) + std::move(along) : std::move(along);
  }
  if (!offsets) return copy(Array(std::move(source)), Order::row_major);
  return record_gather(std::move(source), shape, std::move(*offsets));
}

}  // namespace

Array concat(std::vector<Array> arrays, std::optional<Index> axis) {
  if (arrays.empty()) fail(Kind::value, "concat: there are no arrays");
  if (!axis) {
    for (Array& x : arrays) x = reshape(std::move(x), {-1});
  }
  const std::size_t along = checked_axis(axis.value_or(0), arrays[0].ndim(), "concat");
  return join(std::move(arrays), along, "concat");
}

Array stack(std::vector<Array> arrays, Index axis) {
  if (arrays.empty()) fail(Kind::value, "stack: there are no arrays");
  const Shape shape = arrays[0].shape();
  const std::size_t along = checked_axis(axis, shape.size() + 1, "stack");
  for (Array& x : arrays) {
    if (x.shape() != shape) {
      fail(Kind::value, "stack: the shapes {} and {} differ", to_string(shape),
           to_string(x.shape()));
    }
    x = expand_dims(std::move(x), static_cast<Index>(along));
  }
  return join(std::move(arrays), along, "stack");
}

Array roll(Array x, const Shape& shifts, const Axes& axes) {
  require_value(x, "roll");
  if (!axes.listed()) {
    const Shape shape = x.shape();
    return reshape(roll(reshape(std::move(x), {-1}), shifts, 0), shape);
  }
  const Shape listed = axes.listed().value_or(Shape());
  if (shifts.size() != listed.size() && shifts.size() != 1 && listed.size() != 1) {
    fail(Kind::value, "roll: the shifts {} do not match the axes {}", to_string(shifts),
         to_string(listed));
  }
  Shape totals = Shape::filled(x.ndim(), 0);
  for (std::size_t i = 0; i < (shifts.size() == 1 ? listed : shifts).size(); ++i) {
    const std::size_t axis = checked_axis(listed[i % listed.size()], x.ndim(), "roll");
    const Index extent = std::max<Index>(x.shape()[axis], 1);
    totals[axis] = (totals[axis] + shifts[i % shifts.size()] % extent + extent) % extent;
  }
  Array result(new_view(x.shape(), x.dtype(), memory_order(x.view()), "roll"));
  for_each_rolled_block(result.view(), x.view(), totals, [&](const Layout& to, const Layout& from) {
    record_copy({to, result.view().storage}, {{from, x.view().storage}});
  });
  return result;
}

Array tile(Array x, const Shape& repetitions) {
  require_value(x, "tile");
  if (std::ranges::any_of(repetitions, [](Index count) { return count < 0; })) {
    fail(Kind::value, "tile: the repetitions {} have a negative number", to_string(repetitions));
  }
  while (x.ndim() < std::ssize(repetitions)) x = expand_dims(std::move(x));
  Shape shape = x.shape();
  for (std::size_t i = 0; i < repetitions.size(); ++i) {
    Index& extent = shape[shape.size() - repetitions.size() + i];
    if (__builtin_mul_overflow(extent, repetitions[i], &extent)) {
      fail(Kind::memory, "tile: {} repetitions of the shape {} are too many for any memory",
           to_string(repetitions), to_string(x.shape()));
    }
  }
  check_shape(shape, x.dtype(), "tile");
  if (product(shape) == 0) return empty(shape, x.dtype());
  if (order_of(x) == Order::row_major) return tiled(std::move(x).view(), shape);
  std::ranges::reverse(shape);
  return transpose(tiled(transpose(std::move(x)).view(), shape));
}

std::vector<Array> meshgrid(std::vector<Array> vectors, bool cartesian) {
  const auto axis_of = [&](std::size_t i) {
    return cartesian && vectors.size() > 1 && i < 2 ? 1 - i : i;
  };
  Shape shape = Shape::filled(vectors.size(), 1);
  for (std::size_t i = 0; i < vectors.size(); ++i) shape[axis_of(i)] = vectors[i].size();
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    Shape own = Shape::filled(shape.size(), 1);
    own[axis_of(i)] = vectors[i].size();
    vectors[i] = copy(broadcast_to(reshape(std::move(vectors[i]), own), shape), Order::row_major);
  }
  return vectors;
}

}  // namespace abreast
