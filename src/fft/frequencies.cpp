// Where the frequencies lie in a spectrum.

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/fft.h"
#include "abreast/joining.h"
#include "graph/build.h"

namespace abreast::fft {
namespace {

Array shifted(Array&& x, const Axes& axes, Index direction, std::string_view name) {
  const Shape listed = detail::checked_axes(axes, x.ndim(), name);
  Shape shifts;
  for (const Index axis : listed) shifts.push_back(direction * (x.shape()[axis] / 2));
  return roll(std::move(x), shifts, listed);
}

double resolution(Index n, double spacing, std::string_view name) {
  if (n < 1)
    detail::fail(Error::Kind::value, "{}: the length is {}, and must be at least 1", name, n);
  return 1 / (static_cast<double>(n) * spacing);
}

}  // namespace

Array fftshift(Array x, const Axes& axes) { return shifted(std::move(x), axes, 1, "fftshift"); }

Array ifftshift(Array x, const Axes& axes) { return shifted(std::move(x), axes, -1, "ifftshift"); }

Array fftfreq(Index n, double spacing) {
  const double step = resolution(n, spacing, "fftfreq");
  const Array k = arange(n);
  return where(k <= (n - 1) / 2, k, k - n) * step;
}

Array rfftfreq(Index n, double spacing) {
  return arange(n / 2 + 1) * resolution(n, spacing, "rfftfreq");
}

}  // namespace abreast::fft
