// Interpolators, and the searches that go with them.

#include <algorithm>
#include <numeric>

#include "callback.h"
#include "classes.h"
#include "functions.h"
#include "native.h"
#include "records.h"
#include "roster.h"

namespace abreast::matlab {
namespace {

struct Table {
  Owned<abreast_interpolator> handle;
  Index axes;
};

const Table& table_of(const Call& call) { return Roster<Table>::all().find(call, "interpolator"); }

/// With the library's axes in the order of MATLAB's dimensions.
Array values_for(const Array& given, Index axes) {
  const Array values = as_real(given);
  const bool is_vector = axes == 1 && std::ranges::max(values.dims()) == values.numel();
  return is_vector ? reshaped(values, {values.numel()})
                   : make(abreast_transpose, with_rank(values, axes));
}

/// Takes the values, the method, what to do outside, and the axes.
void new_interpolator(Call& call) {
  std::vector<Array> axes;
  for (std::size_t i = 3; i < call.count(); ++i) {
    const Array knots = as_real(call.array(i));
    if (std::ranges::max(knots.dims()) != knots.numel()) fail("axis {} must be a vector", i - 2);
    axes.push_back(reshaped(knots, {knots.numel()}));
  }
  abreast_interpolator* made = nullptr;
  check(abreast_interpolator_new({handles_of(axes).data(), axes.size()},
                                 values_for(call.array(0), std::ssize(axes)).handle(),
                                 call.text(1).c_str(), call.text(2).c_str(), &made));
  call.give_number(Roster<Table>::all().add({{made, abreast_interpolator_free}, std::ssize(axes)}));
}

void set_values(Call& call) {
  const Table& table = table_of(call);
  check(abreast_set_values(table.handle.get(), values_for(call.array(1), table.axes).handle()));
}

Function query(bool gradients) {
  return giving([=](const Call& call) {
    std::vector<Array> coordinates;
    Dims dims = {1, 1};
    for (std::size_t i = 1; i < call.count(); ++i)
      dims = expanded(dims, coordinates.emplace_back(as_real(call.array(i))).dims());
    for (Array& x : coordinates) x = with_rank(x, std::ssize(dims));
    Array result =
        make(abreast_interpolate_coordinates, table_of(call).handle.get(),
             abreast_arrays{handles_of(coordinates).data(), coordinates.size()}, gradients);
    // The axes of the values come last, where MATLAB's first dimensions are.
    Ints order(abreast_shape(result.handle()).count);
    if (order.size() == dims.size()) return result;
    std::ranges::iota(order, 0);
    std::reverse(order.begin() + std::ssize(dims), order.end());
    std::ranges::rotate(order, order.begin() + std::ssize(dims));
    return copy(make(abreast_permute_dims, result, order));
  });
}

struct Objective {
  const mxArray* function;
  Callback callback = {};

  static int call(const abreast_array* x, void* context, abreast_array** y) {
    auto& self = *static_cast<Objective*>(context);
    return self.callback.attempt([&] {
      const auto read = [](const mxArray* result) { return std::vector{array_of(result)}; };
      const Array value = call_handle(self.function, {make(abreast_share, x)}, 1, read)[0];
      check(abreast_share(as_real(value).handle(), y));
    });
  }
};

template <std::size_t results>
Function searching(decltype(&abreast_maximize) search) {
  return [=](Call& call) {
    call.expect(3, 4);
    Objective objective = {call.raw(0)};
    const Array lower = as_real(as_float(call.array(1)));
    const Array upper = as_real(as_float(call.array(2)));
    const DType dtype = arithmetic_class(lower.dtype(), upper.dtype());
    abreast_array* found[results] = {};
    const abreast_status status =
        search(Objective::call, &objective, cast(lower, dtype).handle(),
               cast(upper, dtype).handle(), call.count() > 3 ? call.array(3).item() : 0, found);
    objective.callback.rethrow();
    check(status);
    for (abreast_array* handle : found) call.give(Array(handle));
  };
}

}  // namespace

Functions interpolation_functions() {
  return {{"Interpolator", new_interpolator},
          {"free_interpolator", [](Call& call) { Roster<Table>::all().free(call); }},
          {"set_values", set_values},
          {"interpolate", query(false)},
          {"gradient", query(true)},
          {"maximize", searching<2>(abreast_maximize)},
          {"find_root", searching<1>(abreast_find_root)}};
}

}  // namespace abreast::matlab
