#include "particles/inputs.h"

#include <fmt/ranges.h>

#include <cmath>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/exposure.h"

namespace abreast::detail {
namespace {

using Kind = Error::Kind;

/// A device numbers its particles and ghosts in 32 bits.
constexpr Index most_particles = Index{1} << 31;

kernels::Periods periods_of(const particles::Box& box, const Setting& setting) {
  if (box.size() > 1 && std::ssize(box) != setting.dimensions) {
    fail(Kind::value, "{}: the box has {} lengths, and the positions have {} axes", setting.name,
         box.size(), setting.dimensions);
  }
  kernels::Periods periods;
  for (Index axis = 0; axis < setting.dimensions && !box.empty(); ++axis) {
    const double length = box[box.size() > 1 ? axis : 0];
    if (!(length > 0))
      fail(Kind::value, "{}: a length of the box is {:g}, and must be above 0", setting.name,
           length);
    periods.length[axis] = std::isinf(length) ? 0 : length;
  }
  return periods;
}

}  // namespace

View in_rows(const Array& x, DType dtype, std::string_view name) {
  check_conversion(x.dtype(), dtype, name);
  const Shape order = axis_order(x.ndim());
  const bool is_shared = is_exposed(x.view());
  const auto will_do = [&](const Layout& layout) {
    return !is_shared && is_dense_in(layout, order);
  };
  return converted(x.view(), dtype, order, will_do, name);
}

Inputs::Inputs(std::string_view name, const Array& position, const particles::Box& box,
               const std::optional<Array>& id, bool moves)
    : setting_{.name = name, .moves = moves} {
  require_value(position, name);
  const Shape& shape = position.shape();
  if (shape.size() != 2 || shape[1] < 2 || shape[1] > 3) {
    fail(Kind::value, "{}: the positions must have the shape (n, 2) or (n, 3), not {}", name,
         to_string(shape));
  }
  if (shape[0] > most_particles)
    fail(Kind::value, "{}: there may be {} particles, not {}", name, most_particles, shape[0]);
  setting_.particles = shape[0];
  setting_.dimensions = shape[1];
  setting_.dtype = position.dtype() == DType::float32 ? DType::float32 : DType::float64;
  setting_.periods = periods_of(box, setting_);
  if (id) {
    require_shape(*id, "identifiers");
    if (!is_integer(id->dtype()))
      fail(Kind::type, "{}: identifiers must be integers, not {}", name, to_string(id->dtype()));
    id_ = copy(*id);
  }
  position_ = vectors(position, "position").view();
}

void Inputs::require_shape(const Array& given, std::string_view what, const Shape& extents) const {
  require_value(given, setting_.name);
  Shape wanted = {setting_.particles};
  for (const Index extent : extents) wanted.push_back(extent);
  if (given.shape() != wanted) {
    fail(Kind::value, "{}: the {} must have the shape {}, to go with the positions, not {}",
         setting_.name, what, to_string(wanted), to_string(given.shape()));
  }
}

Array Inputs::numbers(const Operand& given, std::string_view what) const {
  const Array* array = given.array();
  if (array != nullptr) require_value(*array, setting_.name);
  if (array != nullptr && array->ndim() > 0) require_shape(*array, what);
  check_conversion(given.dtype(), setting_.dtype, setting_.name);
  const Array values = empty({setting_.particles}, setting_.dtype);
  assign(values, given);
  require(isfinite(values), values, what, "finite");
  return values;
}

Array Inputs::vectors(const Array& given, std::string_view what) const {
  require_shape(given, what, {setting_.dimensions});
  const Array values(in_rows(given, setting_.dtype, setting_.name));
  require(isfinite(values), values, what, "finite");
  return values;
}

void Inputs::require(const Array& is_good, const Array& values, std::string_view what,
                     std::string_view wanted) const {
  if (all(is_good).item<bool>()) return;
  const Index row = argmin(is_good).item<Index>() / (is_good.size() / setting_.particles);
  const std::string text =
      fmt::format("{:g}", fmt::join(distributed::replicate(values[row]).to_vector<double>(), ", "));
  fail(Kind::value, "{}: the {} of {} is {}, and must be {}", setting_.name, what, particle(row),
       values.ndim() > 1 ? "(" + text + ")" : text, wanted);
}

void Inputs::require_positive(double value, std::string_view what, bool may_be_zero) const {
  if (std::isfinite(value) && (value > 0 || (may_be_zero && value == 0))) return;
  fail(Kind::value, "{}: {} is {:g}, and must be finite and {}", setting_.name, what, value,
       may_be_zero ? "not negative" : "above 0");
}

std::string Inputs::particle(Index row) const {
  if (!id_) return fmt::format("particle {} (counted from 0)", row);
  return fmt::format("the particle with the identifier {}",
                     distributed::replicate((*id_)[row]).item<Index>());
}

}  // namespace abreast::detail
