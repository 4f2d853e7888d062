#include "interp/grid.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/views.h"
#include "devices/opening.h"
#include "graph/build.h"
#include "kernels/interpolation.h"

namespace abreast::detail {
namespace {

using Kind = Error::Kind;
using Method = Interpolator::Method;
using Outside = Interpolator::Outside;

static_assert(Interpolator::most_dims == kernels::most_grid_dims);

/// Offsets into a table have 32 bits, and a cell's number is stored as a float.
constexpr Index most_elements = std::numeric_limits<std::int32_t>::max();
constexpr Index most_knots = Index{1} << 24;

/// Appends the lists of an axis to a table's header.
template <class T>
kernels::GridAxis<T> add_axis(std::span<const double> knots, std::vector<T>& lists) {
  const auto here = [&] { return static_cast<std::int32_t>(lists.size()); };
  const Index cells = std::max<Index>(std::ssize(knots) - 1, 1);
  kernels::GridAxis<T> axis = {};
  axis.first = static_cast<T>(knots.front());
  axis.last = static_cast<T>(knots.back());
  axis.last_cell = static_cast<std::int32_t>(cells - 1);
  axis.knots = here();
  lists.append_range(knots);
  if (knots.size() == 1) lists.push_back(std::numeric_limits<T>::infinity());

  // With two buckets to the narrowest cell, one comparison finds any cell. Fewer stay in the cache.
  const double extent = knots.back() - knots.front();
  double narrowest = HUGE_VAL;
  for (const auto [left, right] : std::views::pairwise(knots))
    narrowest = std::min(narrowest, right - left);
  const double buckets = std::clamp(std::ceil(2 * (extent / narrowest)), 1.0,
                                    std::max(2 * static_cast<double>(cells), 256.0));
  // Where the numbers would overflow, there is one bucket.
  if (extent > 0 && std::isfinite(static_cast<T>(extent)) &&
      std::isfinite(static_cast<T>(buckets / extent))) {
    axis.origin = axis.first;
    axis.buckets_per_unit = static_cast<T>(buckets / extent);
  }
  const auto bucket_of = [&](double x) {
    return kernels::bucket_of<kernels::OneLane<T>>(axis, static_cast<T>(x));
  };
  std::vector<std::uint32_t> inner_knots(bucket_of(knots.back()) + 1);
  for (Index i = 1; i < cells; ++i) ++inner_knots[bucket_of(knots[i])];
  axis.first_step = static_cast<std::int32_t>(std::bit_floor(std::ranges::max(inner_knots)));
  axis.first_cells = here();
  for (Index cell = 0; const std::uint32_t count : inner_knots) {
    lists.push_back(static_cast<T>(cell));
    cell += count;
  }
  return axis;
}

}  // namespace

void KnotGrid::require_real(const Array& x, std::string_view what) {
  require_value(x, interpolator_name);
  if (is_complex(x.dtype()))
    fail(Kind::type, "{}: the {} must be real, not {}", interpolator_name, what,
         to_string(x.dtype()));
}

KnotGrid::KnotGrid(const std::vector<Array>& axes, const Array& values, Method method,
                   Outside outside)
    : dtype_(values.dtype() == DType::float32 ? DType::float32 : DType::float64),
      taps_(method == Method::nearest  ? 1
            : method == Method::linear ? 2
                                       : 4),
      outside_(outside),
      shape_(values.shape()) {
  require_real(values, "values");
  if (axes.empty() || axes.size() > Interpolator::most_dims)
    fail(Kind::value, "{}: a grid has 1 to {} axes, not {}", interpolator_name,
         Interpolator::most_dims, axes.size());
  Shape lengths;
  for (const Array& knots : axes) {
    require_real(knots, "knots");
    if (knots.ndim() != 1 || knots.size() == 0 || knots.size() > most_knots) {
      fail(Kind::value, "{}: axis {} must be a vector of 1 to {} knots, and has the shape {}",
           interpolator_name, lengths.size(), most_knots, to_string(knots.shape()));
    }
    lengths.push_back(knots.size());
  }
  if (!std::ranges::starts_with(shape_, lengths) || values.size() == 0) {
    fail(Kind::value,
         "{}: values of the shape {} do not fill the grid, whose axes have the lengths {}",
         interpolator_name, to_string(shape_), to_string(lengths));
  }
  value_shape_ = {shape_.begin() + lengths.size(), shape_.end()};
  width_ = product(value_shape_);
  // The lists of an axis have at most 19 elements for each knot, and a few hundred more.
  const Index lists = 19 * std::ranges::fold_left(lengths, 256, std::plus());
  if (values.size() + lists > most_elements || width_ > most_elements / std::ssize(axes)) {
    fail(Kind::value,
         "{}: a table of the shape {} is too large: with its axes it may have {} elements",
         interpolator_name, to_string(shape_), most_elements);
  }
  for (const Array& knots : axes) axes_.push_back(checked_axis(knots, axes_.size()));
  header_ = dtype_ == DType::float32 ? make_header<float>() : make_header<double>();
}

KnotGrid::Axis KnotGrid::checked_axis(const Array& given, std::size_t number) const {
  Axis axis = {.knots = given.to_vector<double>(), .basis = {}};
  std::vector<double>& knots = axis.knots;
  axis.descends = knots.back() < knots.front();
  const auto rounded = [&](double x) {
    return dtype_ == DType::float32 ? static_cast<float>(x) : x;
  };
  for (const auto [i, knot] : std::views::enumerate(knots)) {
    if (!std::isfinite(rounded(knot)))
      fail(Kind::value, "{}: knot {} of axis {} is {}, and must be a finite {}", interpolator_name,
           i, number, knot, to_string(dtype_));
  }
  for (std::size_t i = 1; i < knots.size(); ++i) {
    const double gap =
        rounded(rounded(knots[i]) - rounded(knots[i - 1])) * (axis.descends ? -1 : 1);
    if (gap > 0 && std::isfinite(gap)) continue;
    fail(Kind::value, "{}: knots {} and {} of axis {}, which are {} and {}, {}", interpolator_name,
         i - 1, i, number, knots[i - 1], knots[i],
         knots[i] == knots[i - 1] ? "repeat"
         : gap < 0 ? "are not sorted like the ends of the axis"
                   : fmt::format("are too {} for {}", gap == 0 ? "close" : "far apart",
                                 to_string(dtype_)));
  }
  // Rounding would move the points by a good part of a cell, as it does for times since 1970.
  const double span = std::abs(knots.back() - knots.front());
  if (dtype_ == DType::float32 && given.dtype() != dtype_ && span > 0 &&
      std::abs(knots.front()) > 1024 * span) {
    fail(Kind::value,
         "{}: axis {}, from {} to {}, is too far from 0 for a float32 table: subtract an offset "
         "from the knots and points, or give float64 values",
         interpolator_name, number, knots.front(), knots.back());
  }
  std::ranges::transform(knots, knots.begin(), rounded);
  if (axis.descends) std::ranges::reverse(knots);
  if (taps_ == 4) axis.basis.emplace(knots);
  return axis;
}

template <class T>
Array KnotGrid::make_header() const {
  kernels::GridHeader<T> header = {};
  std::vector<T> lists(sizeof header / sizeof(T));
  const Shape strides = dense_strides(shape_, axis_order(shape_.size()));
  for (const auto& [d, axis] : std::views::enumerate(axes_)) {
    kernels::GridAxis<T>& entry = header.axes[d] = add_axis(axis.knots, lists);
    entry.stride = axis.knots.size() > 1 ? static_cast<std::int32_t>(strides[d]) : 0;
    entry.cubics = static_cast<std::int32_t>(lists.size());
    if (axis.basis) lists.append_range(axis.basis->cells() | std::views::join | std::views::join);
  }
  lists.resize(round_up(std::ssize(lists), 128 / sizeof(T)));
  header.dims = dims();
  header.taps = taps_;
  header.width = static_cast<std::int32_t>(width_);
  header.values = static_cast<std::int32_t>(lists.size());
  header.off_grid = outside_ == Outside::clamp         ? kernels::OffGrid::clamp
                    : outside_ == Outside::extrapolate ? kernels::OffGrid::extrapolate
                                                       : kernels::OffGrid::nan;
  std::memcpy(lists.data(), &header, sizeof header);
  return asarray(lists);
}

Array KnotGrid::spline_coefficients(const Array& values) const {
  std::vector<double> numbers = values.to_vector<double>();
  if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); }))
    fail(Kind::value, "{}: a cubic spline needs finite values, since each one reaches all of it",
         interpolator_name);
  Index inner = std::ssize(numbers);
  for (const Axis& axis : axes_) {
    const Index block = inner;
    inner /= std::ssize(axis.knots);
    // So many lines side by side stay in the cache.
    constexpr Index together = 256;
    const Index strips = divide_up(inner, together);
    const Range all = {0, std::ssize(numbers) / block * strips};
    for_each_piece(default_cpu(), all, divide_up(16384 * strips, block), [&](Range piece) {
      for (Index i = piece.begin; i < piece.end; ++i) {
        const Range lines = Range{0, inner}.piece(i % strips, together);
        axis.basis->solve(&numbers[i / strips * block + lines.begin], inner, lines.size());
      }
    });
  }
  return asarray(numbers, shape_);
}

Array KnotGrid::table_of(const Array& values) const {
  require_real(values, "values");
  if (values.shape() != shape_)
    fail(Kind::value, "{}: the values have the shape {}, and must keep {}", interpolator_name,
         to_string(values.shape()), to_string(shape_));
  Array ascending = values;
  for (const auto& [d, axis] : std::views::enumerate(axes_)) {
    if (axis.descends) ascending = flip(std::move(ascending), Index{d});
  }
  if (taps_ == 4) ascending = spline_coefficients(ascending);
  const Array table = blank({header_.size() + values.size()}, dtype_);
  assign(table[{0, header_.size()}], header_);
  assign(reshape(table[Slice{header_.size()}], shape_), std::move(ascending));
  return table;
}

Error KnotGrid::stray_error(const std::string& point, int axis,
                            std::optional<double> coordinate) const {
  const auto shown = [&](double x) {
    return dtype_ == DType::float32 ? fmt::to_string(static_cast<float>(x)) : fmt::to_string(x);
  };
  const std::vector<double>& knots = axes_[axis].knots;
  return {Kind::value,
          fmt::format("{}: {} is off the grid: its coordinate{} is not between {} and "
                      "{}, the ends of axis {} (counting from 0). "
                      "To allow that, set outside to nan, clamp or extrapolate",
                      interpolator_name, point, coordinate ? " " + shown(*coordinate) : "",
                      shown(knots.front()), shown(knots.back()), axis)};
}

template <class Coordinate>
void KnotGrid::refuse_strays(const Coordinate* points, Index count) const {
  for (Index i = 0; i < count * dims(); ++i) {
    const double x = dtype_ == DType::float32 ? static_cast<float>(points[i]) : points[i];
    const auto axis = static_cast<int>(i % dims());
    if (x >= axes_[axis].knots.front() && x <= axes_[axis].knots.back()) continue;
    throw stray_error(count == 1 ? "the point" : fmt::format("point {}", i / dims()), axis, x);
  }
}
template void KnotGrid::refuse_strays(const float*, Index) const;
template void KnotGrid::refuse_strays(const double*, Index) const;

}  // namespace abreast::detail
