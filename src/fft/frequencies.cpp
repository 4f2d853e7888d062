// Where the frequencies lie in a spectrum.

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/fft.h"
#include "abreast/joining.h"
#include "fft/roll.h"
#include "graph/build.h"
#include "graph/stand_in.h"

namespace abreast::fft {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

Array shifted(Array&& x, const Axes& axes, bool inverse, std::string_view name) {
  const View input = checked_view(std::move(x), name);
  Shape shifts = Shape::filled(input.rank(), 0);
  for (const Index axis : checked_axes(axes, input.rank(), name)) {
    const Index extent = input.shape[axis];
    shifts[axis] = extent > 1 ? (extent + (inverse ? 1 : 0)) / 2 : 0;
  }
  const Shape order = memory_order(input);
  Shape long_axes = order;
  long_axes.erase_if([&](Index axis) { return input.shape[axis] == 1; });
  Shape moves;
  for (const Index axis : long_axes) {
    if (shifts[axis] > 0 || !moves.empty()) moves.push_back(shifts[axis]);
  }
  // A `Roll` cannot be split along an axis that it moves.
  const bool has_rows = moves.size() < long_axes.size();
  const auto bytes = static_cast<double>(2 * input.size() * itemsize(input.dtype));
  const auto may_keep_whole = [&] {
    return !spans_ranks(input) && Queue::of_this_thread().devices().may_keep_whole(bytes);
  };
  if (input.size() <= 1 || !(has_rows || may_keep_whole())) {
    return roll(Array(input), shifts, axis_order(input.rank()));
  }

  View result = new_view(input.shape, input.dtype, order, name);
  const auto port = [&](const View& view, Access access) {
    Port arranged = {{select_axes(view, long_axes), view.storage}, access};
    if (!has_rows) prepend_axis(arranged.view, 1, 0);
    return arranged;
  };
  record_call(std::make_shared<Roll>(std::move(moves)),
              {port(input, Access::read), port(result, Access::write)}, {});
  return Array(std::move(result));
}

double resolution(Index n, double spacing, std::string_view name) {
  if (n < 1) fail(Error::Kind::value, "{}: the length is {}, and must be at least 1", name, n);
  return 1 / (static_cast<double>(n) * spacing);
}

}  // namespace

Array fftshift(Array x, const Axes& axes) { return shifted(std::move(x), axes, false, "fftshift"); }

Array ifftshift(Array x, const Axes& axes) {
  return shifted(std::move(x), axes, true, "ifftshift");
}

Array fftfreq(Index n, double spacing) {
  const double step = resolution(n, spacing, "fftfreq");
  const Array k = arange(n);
  return where(k <= (n - 1) / 2, k, k - n) * step;
}

Array rfftfreq(Index n, double spacing) {
  return arange(n / 2 + 1) * resolution(n, spacing, "rfftfreq");
}

}  // namespace abreast::fft
