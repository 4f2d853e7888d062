#include "abreast/reductions.h"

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

Index reduced_count(const Array& x, const Axes& axes, std::string_view name) {
  return select_axes(x.view(), checked_axes(axes, x.ndim(), name)).size();
}

/// `identity` is the result over no elements, if there is one.
Array reduce(Array&& x, Op op, DType dtype, std::optional<Scalar> identity, const Axes& axes,
             bool keepdims, std::string_view name) {
  const Index count = reduced_count(x, axes, name);
  View input = checked_view(std::move(x), name);
  const Shape reduced = checked_axes(axes, input.rank(), name);
  Shape shape = input.shape;
  for (const Index axis : reduced) shape[axis] = 1;
  Array result(new_view(shape, dtype, memory_order(input), name));
  if (count == 0) {
    if (!identity) {
      fail(Kind::value, "{}: there are no elements along the axes {} of the shape {}", name,
           to_string(reduced), to_string(input.shape));
    }
    assign(result, *identity);
  } else if (count == 1) {
    record_copy(result.view(), {std::move(input)});
  } else if (result.size() > 0) {
    Node node = {.kind = Node::Kind::reduce, .op = op, .computed = dtype};
    node.ports.push_back({result.view(), Access::write});
    node.ports.push_back({std::move(input)});
    Queue::of_this_thread().record(std::move(node));
  }
  return keepdims ? result : squeeze(std::move(result), reduced);
}

Array extreme(Array&& x, Op op, const Axes& axes, bool keepdims, std::string_view name) {
  const DType dtype = x.dtype();
  if (is_complex(dtype)) fail(Kind::type, "{}: complex numbers have no order; use abs", name);
  return reduce(std::move(x), op, dtype, std::nullopt, axes, keepdims, name);
}

Array position_of_extreme(Array&& x, Op op, std::optional<Index> axis, bool keepdims,
                          std::string_view name) {
  const Axes axes = axis ? Axes(*axis) : Axes();
  const Shape shape = x.shape();
  Shape strides = dense_strides(shape, axis_order(shape.size()));
  if (axis) {
    strides = Shape::filled(shape.size(), 0);
    strides[checked_axis(*axis, shape.size(), name)] = 1;
  }
  Array found = x == extreme(Array(x), op, axes, /*keepdims=*/true, name);
  if (is_floating(x.dtype())) found = std::move(found) | isnan(x);
  Array places = positions(shape, strides, name, spans_ranks(x.view()));
  x = {};
  return min(where(std::move(found), std::move(places), product(shape)), axes, keepdims);
}

Array average(Array&& x, const Axes& axes, bool keepdims, double correction,
              std::string_view name) {
  const double divisor =
      std::max(static_cast<double>(reduced_count(x, axes, name)) - correction, 0.0);
  const DType dtype = is_floating(x.dtype()) ? x.dtype() : DType::float64;
  return reduce(std::move(x), Op::add, dtype, 0, axes, keepdims, name) / divisor;
}

Array variance(Array&& x, const Axes& axes, bool keepdims, double correction,
               std::string_view name) {
  Array centre = average(Array(x), axes, /*keepdims=*/true, 0, name);
  Array deviation = std::move(x) - std::move(centre);
  Array squares = is_complex(deviation.dtype()) ? square(real(deviation)) + square(imag(deviation))
                                                : square(deviation);
  deviation = {};
  return average(std::move(squares), axes, keepdims, correction, name);
}

}  // namespace

Array sum(Array x, const Axes& axes, bool keepdims) {
  const DType dtype = accumulated_type(x.dtype());
  return reduce(std::move(x), Op::add, dtype, 0, axes, keepdims, "sum");
}

Array prod(Array x, const Axes& axes, bool keepdims) {
  const DType dtype = accumulated_type(x.dtype());
  return reduce(std::move(x), Op::multiply, dtype, 1, axes, keepdims, "prod");
}

Array mean(Array x, const Axes& axes, bool keepdims) {
  return average(std::move(x), axes, keepdims, 0, "mean");
}

Array var(Array x, const Axes& axes, bool keepdims, double correction) {
  return variance(std::move(x), axes, keepdims, correction, "var");
}

Array stddev(Array x, const Axes& axes, bool keepdims, double correction) {
  return sqrt(variance(std::move(x), axes, keepdims, correction, "std"));
}

Array min(Array x, const Axes& axes, bool keepdims) {
  return extreme(std::move(x), Op::minimum, axes, keepdims, "min");
}

Array max(Array x, const Axes& axes, bool keepdims) {
  return extreme(std::move(x), Op::maximum, axes, keepdims, "max");
}

Array nanmin(Array x, const Axes& axes, bool keepdims) {
  const Op op = is_floating(x.dtype()) ? Op::fmin : Op::minimum;
  return extreme(std::move(x), op, axes, keepdims, "nanmin");
}

Array nanmax(Array x, const Axes& axes, bool keepdims) {
  const Op op = is_floating(x.dtype()) ? Op::fmax : Op::maximum;
  return extreme(std::move(x), op, axes, keepdims, "nanmax");
}

Array argmin(Array x, std::optional<Index> axis, bool keepdims) {
  return position_of_extreme(std::move(x), Op::minimum, axis, keepdims, "argmin");
}

Array argmax(Array x, std::optional<Index> axis, bool keepdims) {
  return position_of_extreme(std::move(x), Op::maximum, axis, keepdims, "argmax");
}

Array any(Array x, const Axes& axes, bool keepdims) {
  return reduce(std::move(x), Op::maximum, DType::boolean, false, axes, keepdims, "any");
}

Array all(Array x, const Axes& axes, bool keepdims) {
  return reduce(std::move(x), Op::minimum, DType::boolean, true, axes, keepdims, "all");
}

}  // namespace abreast
