#include "abreast/interpolator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/embedding.h"
#include "abreast/reductions.h"
#include "abreast/sharing.h"
#include "abreast/views.h"
#include "graph/data_check.h"
#include "interp/errand.h"
#include "kernels/interpolation.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

using Kind = Error::Kind;

template <class Enum>
Enum named(std::string_view given, std::string_view what,
           std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, given);
  if (found == names.end())
    fail(Kind::value, "{}: {} is one of {}, not '{}'", interpolator_name, what,
         fmt::join(names, ", "), given);
  return static_cast<Enum>(found - names.begin());
}

void refuse_strays(const HostWork& work) {
  if (!work.grid->refuses_strays()) return;
  if (work.grid->dtype() == DType::float32) {
    work.grid->refuse_strays(reinterpret_cast<const float*>(work.points), work.count);
  } else {
    work.grid->refuse_strays(reinterpret_cast<const double*>(work.points), work.count);
  }
}

/// A kernel's callback cannot use other threads or devices.
bool is_for_one_thread(const HostWork& work, double least_seconds) {
  return static_cast<double>(work.count) * work.seconds_each() < least_seconds ||
         Queue::OutOfReach::holds();
}

/// Returns what `HostWork::compute` does.
bool compute_with_help(const HostWork& work, const std::shared_ptr<const Table>& table) {
  constexpr double seconds_between_interrupts = 0.5;
  const Index most = has_interpreter()
                         ? 1 + static_cast<Index>(seconds_between_interrupts / work.seconds_each())
                         : work.count;
  const Index size = itemsize(work.grid->dtype());
  const Waiting waiting;
  bool has_nan = false;
  for (Index done = 0; done < work.count; done += most) {
    if (done > 0) check_for_interrupt();
    HostWork part = work;
    part.points += done * work.grid->dims() * size;
    part.results += done * work.results_each() * size;
    part.count = std::min(most, work.count - done);
    has_nan |= Errand(part, table).finish();
  }
  return has_nan;
}

}  // namespace

struct Interpolator::State {
  State(const std::vector<Array>& axes, const Array& values, Method method, Outside outside)
      : grid(axes, values, method, outside),
        recipes{&Recipe::of(grid, Want::values), &Recipe::of(grid, Want::gradients)},
        at_point(find_point_function(grid.dtype(), grid.dims(), grid.taps())),
        latest(grid.table_of(values)) {}

  const Recipe& recipe(Want want) const { return *recipes[std::to_underlying(want)]; }

  /// Of the results for one point.
  Shape result_shape(Want want) const {
    Shape shape = grid.value_shape();
    if (want == Want::gradients) shape.push_back(grid.dims());
    return shape;
  }

  HostWork work_of(const Batch& batch) const {
    if (batch.dtype != grid.dtype())
      fail(Kind::type, "{}: points and results in host memory must be {} like the table, not {}",
           interpolator_name, to_string(grid.dtype()), to_string(batch.dtype));
    const HostWork work = {&grid,
                           &recipe(batch.want),
                           nullptr,
                           static_cast<const std::byte*>(batch.points),
                           static_cast<std::byte*>(batch.results),
                           batch.points_size / grid.dims()};
    if (work.count < 0 || work.count * grid.dims() != batch.points_size ||
        work.count * work.results_each() != batch.results_size) {
      fail(Kind::value,
           "{}: each point has {} coordinates and {} results, which does not fit {} coordinates "
           "and room for {} results",
           interpolator_name, grid.dims(), work.results_each(), batch.points_size,
           batch.results_size);
    }
    if (work.count == 0) return work;
    if (batch.points == nullptr || batch.results == nullptr)
      fail(Kind::value, "{}: a pointer is null", interpolator_name);
    const auto bytes = [&](const void* first, Index size) {
      const auto begin = static_cast<Index>(reinterpret_cast<Address>(first));
      return Range{begin, begin + size * itemsize(batch.dtype)};
    };
    if (bytes(batch.points, batch.points_size).overlaps(bytes(batch.results, batch.results_size)))
      fail(Kind::value, "{}: the results would overwrite the points", interpolator_name);
    return work;
  }

  /// Returns what `HostWork::compute` does.
  bool compute(HostWork work) {
    const LatestTable::OnHost& on_host = latest.on_host(work.count);
    work.table = on_host.elements;
    if (is_for_one_thread(work, Errand::least_seconds)) return work.compute({0, work.count});
    return compute_with_help(work, std::shared_ptr(on_host.table));
  }

  /// For points that foreign code holds in host memory, which must be read at once anyway. Nothing
  /// if they do not lie as a batch does, or if an error may have to mark the result.
  std::optional<Array> try_on_host(const Array& points, const Shape& shape, Want want) {
    const std::optional<Gpu> place = where_shared(points);
    if (!place || place->has_value() || points.dtype() != grid.dtype() || points.size() == 0 ||
        !is_dense_in(points.view(), axis_order(points.ndim())))
      return std::nullopt;
    const void* first = nullptr;
    read_on_host(points.view(), [&](const std::byte* start) { first = start; });
    bool has_nan = false;
    const auto fill = [&](std::byte* results) {
      has_nan =
          compute(work_of({first, points.size(), results, product(shape), grid.dtype(), want}));
    };
    Array result = import_array(shape, grid.dtype(), Order::row_major, fill, interpolator_name);
    return has_nan && grid.refuses_strays() ? std::nullopt : std::optional(std::move(result));
  }

  const KnotGrid grid;
  const std::array<const Recipe*, 2> recipes;
  const PointFunction at_point;
  LatestTable latest;
};

Interpolator::Method Interpolator::method_named(std::string_view given) {
  return named<Method>(given, "the method", {"linear", "nearest", "cubic"});
}

Interpolator::Outside Interpolator::outside_named(std::string_view given) {
  return named<Outside>(given, "outside", {"error", "nan", "clamp", "extrapolate"});
}

Interpolator::Interpolator(const std::vector<Array>& axes, const Array& values, Method method,
                           Outside outside)
    : state_(std::make_shared<State>(axes, values, method, outside)) {}

int Interpolator::dims() const { return state_->grid.dims(); }
DType Interpolator::dtype() const { return state_->grid.dtype(); }
const Shape& Interpolator::value_shape() const { return state_->grid.value_shape(); }

void Interpolator::set_values(const Array& values) const {
  state_->latest.replace(state_->grid.table_of(values));
}

Shape Interpolator::result_shape(Shape points, Want want) const {
  if (dims() > 1 || points.size() > 1) {
    if (points.empty() || points.back() != dims()) {
      fail(Kind::value,
           "{}: the last axis of the points must have their {} coordinates, and their shape is {}",
           interpolator_name, dims(), to_string(points));
    }
    points.pop_back();
  }
  for (const Index extent : state_->result_shape(want)) points.push_back(extent);
  return points;
}

Array Interpolator::operator()(Array points, Want want) const {
  require_value(points, interpolator_name);
  const Shape shape = result_shape(points.shape(), want);
  if (std::optional<Array> result = state_->try_on_host(points, shape, want))
    return *std::move(result);
  if (dims() == 1 && points.ndim() <= 1) return at_coordinates({std::move(points)}, want);
  std::vector<Array> coordinates;
  coordinates.reserve(dims());
  for (int d = 0; d < dims(); ++d) coordinates.push_back(points(ellipsis, d));
  return at_coordinates(std::move(coordinates), want);
}

Array Interpolator::at_coordinates(std::vector<Array> coordinates, Want want) const {
  const KnotGrid& grid = state_->grid;
  if (std::ssize(coordinates) != dims())
    fail(Kind::value, "{}: the grid has {} axes, and needs as many arrays of coordinates, not {}",
         interpolator_name, dims(), coordinates.size());
  Shape shape;
  for (Array& x : coordinates) {
    KnotGrid::require_real(x, "points");
    if (x.dtype() != dtype()) x = astype(std::move(x), dtype());
    shape = broadcast_shapes(shape, x.shape(), interpolator_name);
  }
  const auto whole = std::ranges::find(coordinates, shape, &Array::shape);
  Shape order = whole != coordinates.end() ? memory_order(whole->view()) : axis_order(shape.size());
  const Recipe& recipe = state_->recipe(want);
  const View table = state_->latest.get()->elements.view();

  Check check;
  if (grid.refuses_strays() && product(shape) > 0) {
    const auto complaint = [state = state_, shape](const std::string& where,
                                                   const std::string& axis) {
      return state->grid.stray_error(shape.empty() ? "the point" : "point " + where,
                                     std::stoi(axis));
    };
    // With no places, a code is the axis.
    const bool in_step = std::ranges::any_of(coordinates, abreast::is_traced);
    const bool spans = std::ranges::any_of(coordinates, distributed::spans);
    std::vector<Array> inputs = {in_step ? zeros({}, DType::int64) : places_in(shape, spans)};
    inputs.append_range(coordinates);
    Array codes = record_routine(recipe.stray_code, table, inputs, shape, order);
    inputs.clear();
    if (in_step) {
      look_for(codes != kernels::no_stray, codes, complaint, check);
    } else {
      const Array least = min(std::move(codes));
      check.searches.push_back({least.view(), least.view(), [complaint, shape](Index code, Index) {
                                  if (code == kernels::no_stray) return;
                                  throw complaint(describe_index(code / most_dims, shape),
                                                  std::to_string(code % most_dims));
                                }});
    }
  }

  const Shape inner = state_->result_shape(want);
  Shape strides = Shape::filled(shape.size(), 0);
  for (const Index stride : dense_strides(inner, axis_order(inner.size())))
    strides.push_back(stride);
  for (const Index extent : inner) {
    order.push_back(std::ssize(shape));
    shape.push_back(extent);
    for (Array& x : coordinates) x = expand_dims(std::move(x), -1);
  }
  if (recipe.has_components)
    coordinates.insert(coordinates.begin(), positions(shape, strides, interpolator_name));
  return record_routine(
      recipe.routine, table, coordinates, shape, order,
      check.searches.empty() ? nullptr : std::make_shared<Check>(std::move(check)));
}

double Interpolator::at(std::span<const double> point) const {
  State& state = *state_;
  if (std::ssize(point) != state.grid.dims() || state.grid.width() != 1) [[unlikely]] {
    fail(Kind::value,
         "{}: this call takes the {} coordinates of a point and gives one value, but it got {} and "
         "the table has {} at each point",
         interpolator_name, dims(), point.size(), state.grid.width());
  }
  const double value = state.at_point(state.latest.on_host(1).elements, point.data());
  if (std::isnan(value) && state.grid.refuses_strays()) state.grid.refuse_strays(point.data(), 1);
  return value;
}

void Interpolator::evaluate(const Batch& batch) const {
  const HostWork work = state_->work_of(batch);
  if (state_->compute(work)) refuse_strays(work);
}

struct Interpolator::Submitted::State {
  Interpolator owner;
  std::shared_ptr<const Table> table;
  HostWork work;
  std::optional<Errand> errand = std::nullopt;
};

Interpolator::Submitted::Submitted(std::unique_ptr<State> state) : state_(std::move(state)) {}
Interpolator::Submitted::Submitted(Submitted&&) noexcept = default;
Interpolator::Submitted& Interpolator::Submitted::operator=(Submitted&&) noexcept = default;
Interpolator::Submitted::~Submitted() = default;

void Interpolator::Submitted::collect() {
  const std::unique_ptr<State> state = std::move(state_);
  if (!state) return;
  if (state->errand ? state->errand->finish() : state->work.compute({0, state->work.count}))
    refuse_strays(state->work);
}

Interpolator::Submitted Interpolator::submit(const Batch& batch) const {
  HostWork work = state_->work_of(batch);
  const LatestTable::OnHost& on_host = state_->latest.on_host(work.count);
  work.table = on_host.elements;
  auto state = std::make_unique<Submitted::State>(*this, on_host.table, work);
  if (!is_for_one_thread(work, Errand::least_seconds / 3))
    state->errand.emplace(work, state->table).send_ahead();
  return Submitted(std::move(state));
}

}  // namespace abreast
