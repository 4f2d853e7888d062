#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/data_check.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;

namespace {

/// How far each index lies from the start of the axis. A bad one marks the result, and is moved
/// into range, so that no device ever follows it.
Array checked_offsets(const Array& indices, const Layout& x, std::size_t axis,
                      std::string_view name) {
  require_value(indices, name);
  if (!is_integer(indices.dtype())) {
    fail(Kind::type, "{}: the indices must be integers, not {}", name, to_string(indices.dtype()));
  }
  const Index extent = x.shape[axis];
  if (extent == 0 && indices.size() > 0) {
    fail(Kind::index, "{}: axis {} of the shape {} has no elements", name, axis,
         to_string(x.shape));
  }
  const auto offsets = [&] {
    const Array wide = astype(indices, DType::int64);
    return clip(where(wide < 0, wide + extent, wide), 0, extent - 1) * x.strides[axis];
  };
  return checked(offsets(), (indices >= extent) | (indices < -extent), indices,
                 [=](const std::string& where, const std::string& value) {
                   return Error(Kind::index,
                                fmt::format("{}: index {} is out of range for axis {} of extent {} "
                                            "(element {} of the indices)",
                                            name, value, axis, extent, where));
                 });
}

/// Moves an axis to the end, and puts axes that repeat the same elements in its place.
void replace_axis(Layout& layout, std::size_t axis, const Shape& extents) {
  layout.shape.push_back(layout.shape[axis]);
  layout.strides.push_back(layout.strides[axis]);
  layout.shape.erase(axis);
  layout.strides.erase(axis);
  for (const Index extent : extents) {
    layout.shape.insert(axis, extent);
    layout.strides.insert(axis++, 0);
  }
}

}  // namespace

Array take(Array x, Array indices, Index axis) {
  View source = checked_view(std::move(x), "take");
  const std::size_t along = checked_axis(axis, source.rank(), "take");
  Array offsets = checked_offsets(indices, source, along, "take");
  for (std::size_t later = along + 1; later < source.rank(); ++later) {
    offsets = expand_dims(std::move(offsets), -1);
  }
  replace_axis(source, along, indices.shape());
  indices = {};
  return gather(std::move(source), std::move(offsets));
}

Array take_along_axis(Array x, Array indices, Index axis) {
  constexpr std::string_view name = "take_along_axis";
  View source = checked_view(std::move(x), name);
  const std::size_t along = checked_axis(axis, source.rank(), name);
  if (std::cmp_not_equal(indices.ndim(), source.rank())) {
    fail(Kind::value, "{}: the indices have the shape {}, and need as many axes as {}", name,
         to_string(indices.shape()), to_string(source.shape));
  }
  Shape shape = source.shape;
  shape[along] = indices.shape()[along];
  shape = broadcast_shapes(shape, indices.shape(), name);
  shape.push_back(source.shape[along]);
  Array offsets = checked_offsets(indices, source, along, name);
  indices = {};
  replace_axis(source, along, {1});
  broadcast(source, shape, name);
  return gather(std::move(source), std::move(offsets));
}

}  // namespace abreast
