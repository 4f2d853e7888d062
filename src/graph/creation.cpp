#include "abreast/creation.h"

#include <cmath>
#include <cstring>

#include "abreast/elementwise.h"
#include "abreast/views.h"
#include "devices/opening.h"
#include "graph/build.h"
#include "graph/stand_in.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;

namespace {

Array copy_as(View x, DType dtype, const Shape& order, std::string_view name) {
  return Array(converted(std::move(x), dtype, order, [](const Layout&) { return false; }, name));
}

/// 64 bits of mantissa hold every integer and every double.
long double exact_value(const Scalar& scalar) {
  return std::visit(
      []<class T>(T value) -> long double {
        if constexpr (std::is_arithmetic_v<T>) {
          return value;
        } else {
          fail(Kind::type, "arange: the bounds and the step must be real");
        }
      },
      scalar.value());
}

}  // namespace

Array empty(const Shape& shape, DType dtype, Order order) {
  View view = new_view(shape, dtype, axis_order(shape.size(), order), "empty");
  let_span(view);
  return Array(std::move(view));
}

Array zeros(const Shape& shape, DType dtype, Order order) { return full(shape, 0, dtype, order); }

Array ones(const Shape& shape, DType dtype, Order order) { return full(shape, 1, dtype, order); }

Array full(const Shape& shape, const Scalar& value, std::optional<DType> dtype, Order order) {
  Array result(
      new_view(shape, dtype.value_or(value.dtype()), axis_order(shape.size(), order), "full"));
  let_span(result.view());
  assign(result, value);
  return result;
}

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype) {
  const bool whole =
      !is_floating(start.dtype()) && !is_floating(stop.dtype()) && !is_floating(step.dtype());
  const long double span = exact_value(stop) - exact_value(start);
  const long double stride = exact_value(step);
  // With floats the quotient is rounded as NumPy rounds it, which decides whether `stop` is
  // reached.
  const long double count =
      std::ceil(whole ? span / stride : static_cast<double>(span) / static_cast<double>(stride));
  if (stride == 0 || !(count < 0x1p62L)) {
    fail(Kind::value, "arange: steps of {} never get from {} to {}", stride, exact_value(start),
         exact_value(stop));
  }
  Array values =
      positions({static_cast<Index>(std::max(count, 0.0L))}, {1}, "arange", /*may_span=*/true);
  if (!whole) values = astype(std::move(values), DType::float64);
  if (stride != 1) values = std::move(values) * step;
  if (exact_value(start) != 0) values = std::move(values) + start;
  return dtype && dtype != values.dtype() ? astype(std::move(values), *dtype) : values;
}

Array linspace(double start, double stop, Index count, DType dtype, bool endpoint) {
  const Array index = positions({count}, {1}, "linspace", /*may_span=*/true);
  const Index steps = std::max<Index>(endpoint ? count - 1 : count, 1);
  Array values =
      where(index == steps, stop, index * ((stop - start) / static_cast<double>(steps)) + start);
  return astype(is_integer(dtype) ? floor(std::move(values)) : std::move(values), dtype);
}

Array eye(Index rows, Index columns, Index diagonal, DType dtype) {
  return astype(positions({rows, columns}, {-1, 1}, "eye", /*may_span=*/true) == diagonal, dtype);
}

Array asarray(const void* data, Index count, DType dtype, const Shape& shape, Order order) {
  check_shape(shape, dtype, "asarray");
  if (count != product(shape)) {
    fail(Kind::value, "asarray: {} elements do not fill the shape {}", count, to_string(shape));
  }
  const auto fill = [&](std::byte* place) {
    for_each_piece(default_cpu(), {0, count * itemsize(dtype)}, 2 * MiB, [&](Range part) {
      std::memcpy(place + part.begin, static_cast<const std::byte*>(data) + part.begin,
                  part.size());
    });
  };
  return import_array(shape, dtype, order, fill, "asarray");
}

Array copy(Array x, std::optional<Order> order) {
  View view = checked_view(std::move(x), "copy");
  const DType dtype = view.dtype;
  const Shape axes = order ? axis_order(view.rank(), *order) : memory_order(view);
  return copy_as(std::move(view), dtype, axes, "copy");
}

Array astype(Array x, DType dtype) {
  View view = checked_view(std::move(x), "astype");
  check_conversion(view.dtype, dtype, "astype");
  const Shape axes = memory_order(view);
  return copy_as(std::move(view), dtype, axes, "astype");
}

}  // namespace abreast
