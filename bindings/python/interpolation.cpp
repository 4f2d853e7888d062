// Interpolation, and the searches that go with it.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "module.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

using Want = Interpolator::Want;

/// Points on the host are read where they are, by the quickest route.
Array points_of(const Interpolator& self, nb::handle points) {
  if (!is_numpy_array(points) && nb::hasattr(points, "__dlpack__")) return to_array(points);
  ForeignArray foreign = from_numpy(points, {}, {});
  if (is_complex(foreign.dtype)) return asarray(std::move(foreign));
  return borrow(foreign.dtype == self.dtype() ? std::move(foreign)
                                              : from_numpy(points, self.dtype(), {}));
}

bool are_numbers(const nb::tuple& parts) {
  std::size_t count = 0;
  for (const nb::handle x : parts) {
    if (PyFloat_Check(x.ptr()) || PyLong_Check(x.ptr())) ++count;
  }
  return count == parts.size();
}

/// As in SciPy, a tuple holds coordinates, and anything else points.
Handle query(const Interpolator& self, Input points, Want want) {
  if (!PyTuple_Check(points.object.ptr())) return computed(self(points_of(self, points), want));
  const auto parts = nb::borrow<nb::tuple>(points.object);
  if (std::cmp_equal(parts.size(), self.dims()) && are_numbers(parts))
    return computed(
        self(points_of(self, self.dims() > 1 ? points.object : nb::handle(parts[0])), want));
  return computed(self.at_coordinates(to_arrays(points), want));
}

/// It owns the points and the results, which no other code sees before they are collected.
class Submitted {
 public:
  Submitted(const Interpolator& table, nb::handle given) {
    if (PyTuple_Check(given.ptr()))
      throw nb::type_error("submit takes an array of points, not a tuple: stack the coordinates");
    Array points = to_array(given, table.dtype());
    points = copy(std::move(points), Order::row_major);
    const auto local = distributed::replicated();
    results_ = empty(table.result_shape(points.shape()), table.dtype());
    points_place_ = expose(points);
    results_place_ = expose(results_);
    work_ = table.submit(
        {points_place_.get(), points.size(), results_place_.get(), results_.size(), table.dtype()});
  }

  Handle collect() {
    if (std::optional work = std::exchange(work_, std::nullopt)) {
      // If this throws, there are no results.
      const Array results = std::exchange(results_, {});
      work->collect();
      points_place_ = results_place_ = nullptr;
      results_ = results;
    }
    if (!results_.view().storage)
      throw nb::value_error("this work has failed, or another thread is collecting it");
    return computed(results_);
  }

 private:
  Array results_;
  std::shared_ptr<void> points_place_;
  std::shared_ptr<void> results_place_;
  std::optional<Interpolator::Submitted> work_;
};

Objective objective_of(const nb::callable& function) {
  return [&](const Array& x) { return to_array(function(Handle{x})); };
}

void bind_interpolator(Module& m) {
  nb::class_<Submitted>(m, "Submitted", "Interpolation that has begun.")
      .def("collect", &Submitted::collect, "Finishes it, and gives the results.");

  nb::class_<Interpolator>(m, "Interpolator",
                           "Values on a rectangular grid, for any number of threads at once.\n\n"
                           "`method` is 'linear', 'nearest' or 'cubic'. `outside` is 'error', "
                           "'nan', 'clamp' or 'extrapolate'.")
      .def(
          "__init__",
          [](Interpolator* self, const std::vector<Array>& axes, const Array& values,
             std::string_view method, std::string_view outside) {
            new (self) Interpolator(axes, values, Interpolator::method_named(method),
                                    Interpolator::outside_named(outside));
          },
          "axes"_a, "values"_a, "method"_a = "linear", "outside"_a = "error")
      .def_prop_ro("dims", &Interpolator::dims, "The number of axes.")
      .def(
          "__call__",
          [](const Interpolator& self, Input points) { return query(self, points, Want::values); },
          "points"_a,
          "The values at points of the shape (..., dims), or at a tuple of coordinates that "
          "broadcast.")
      .def(
          "gradient",
          [](const Interpolator& self, Input points) {
            return query(self, points, Want::gradients);
          },
          "points"_a, "The derivatives along each axis, as one more axis at the end.")
      .def("set_values", &Interpolator::set_values, "values"_a,
           "A query in another thread gets all old values or all new ones.")
      .def(
          "submit", [](const Interpolator& self, Input points) { return Submitted(self, points); },
          "points"_a, "Hands points in host memory to the GPUs, and returns before they are done.");
}

}  // namespace

void bind_interpolation(Module& m) {
  bind_interpolator(m);
  m.def(
      "maximize",
      [](const nb::callable& objective, const Operand& lower, const Operand& upper,
         std::optional<double> tolerance) {
        const auto [x, value] = maximize(objective_of(objective), lower, upper, tolerance);
        return std::pair(computed(x), computed(value));
      },
      "objective"_a, "lower"_a, "upper"_a, "tolerance"_a = nb::none(),
      "For each element, the place of a maximum between the bounds, and the value there.");
  m.def(
      "find_root",
      [](const nb::callable& objective, const Operand& lower, const Operand& upper,
         std::optional<double> tolerance) {
        return computed(find_root(objective_of(objective), lower, upper, tolerance));
      },
      "objective"_a, "lower"_a, "upper"_a, "tolerance"_a = nb::none(),
      "For each element, a root between bounds at which the objective has opposite signs.");
}

}  // namespace abreast::python
