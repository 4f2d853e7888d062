#include <cmath>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/linalg.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/build.h"

namespace abreast::linalg {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

// All of these keep the reduced axes. Each reduction converts the elements anew, so that the
// conversion is fused into it and never stored.

Array widened(const Array& x) {
  const DType wide = is_complex(x.dtype()) ? DType::complex128 : DType::float64;
  return x.dtype() == wide ? x : astype(x, wide);
}

Array sum_of_squares(const Array& x, const Axes& axes, const std::optional<Array>& scale = {}) {
  const auto squared = [&](Array part) {
    part = widened(part);
    if (scale) part = std::move(part) * *scale;
    return square(std::move(part));
  };
  Array squares = is_complex(x.dtype()) ? squared(real(x)) + squared(imag(x)) : squared(x);
  return sum(std::move(squares), axes, /*keepdims=*/true);
}

Array euclidean_norm(const Array& x, const Axes& axes) {
  Array plain = sum_of_squares(x, axes);
  // No square of another type leaves the range of float64.
  if (real_type(x.dtype()) != DType::float64) return sqrt(std::move(plain));
  // Scaling by a power of two is exact.
  const Array scale = where(plain > 0x1p900, 0x1p-600, where(plain < 0x1p-900, 0x1p600, 1.0));
  return sqrt(sum_of_squares(x, axes, scale)) / scale;
}

Array magnitudes(const Array& x) { return abs(is_floating(x.dtype()) ? x : widened(x)); }

/// The magnitude that has the largest term in the sum.
Array dominant(Array magnitudes, const Axes& axes, double order) {
  return (order > 0 ? max : min)(std::move(magnitudes), axes, /*keepdims=*/true);
}

Array power_norm(const Array& x, const Axes& axes, double order) {
  const auto root_of_sum = [&](Array bases) {
    return pow(sum(pow(std::move(bases), order), axes, /*keepdims=*/true), 1 / order);
  };
  // Low powers stay in range, and give weight to ratios that would not.
  if (std::abs(order) <= 0.5) return root_of_sum(abs(widened(x)));
  Array scale = dominant(abs(widened(x)), axes, order);
  scale = where(isfinite(scale) & (scale > 0), scale, 1.0);
  return root_of_sum(abs(widened(x)) / scale) * scale;
}

Array norm_of_order(const Array& x, const Axes& axes, double order) {
  if (order == 0) return sum(x != 0, axes, /*keepdims=*/true);
  if (order == 1 || x.size() == 0) return sum(magnitudes(x), axes, /*keepdims=*/true);
  if (order == 2) return euclidean_norm(x, axes);
  return std::isinf(order) ? dominant(magnitudes(x), axes, order) : power_norm(x, axes, order);
}

}  // namespace

Array vector_norm(Array x, const Axes& axes, bool keepdims, double order) {
  constexpr std::string_view name = "vector_norm";
  require_value(x, name);
  const Shape reduced = checked_axes(axes, x.ndim(), name);
  if (std::isnan(order)) fail(Error::Kind::value, "vector_norm: the order is NaN");
  const DType dtype = is_floating(x.dtype()) ? real_type(x.dtype()) : DType::float64;
  Array norm = norm_of_order(std::exchange(x, {}), axes, order);
  if (norm.dtype() != dtype) norm = astype(std::move(norm), dtype);
  return keepdims ? norm : squeeze(std::move(norm), reduced);
}

}  // namespace abreast::linalg
