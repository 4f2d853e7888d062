// The forces on particles at given positions.

#include "forces.h"

#include <cmath>

#include "classes.h"
#include "functions.h"
#include "native.h"
#include "records.h"

namespace abreast::matlab {

Names joined(Names first, const Names& second) {
  first.append_range(second);
  return first;
}

Array rows_of(const Array& x, std::string_view what) {
  const Dims dims = x.dims();
  if (dims.size() > 2 || dims[1] < 2 || dims[1] > 3) {
    fail("{} must have a row for each particle and 2 or 3 columns, not the size {}", what,
         to_string(dims));
  }
  return transposed(as_real(x));
}

Index count_of(const Array& rows) { return abreast_shape(rows.handle()).values[0]; }

Array one_each(const Array& x, Index count, std::string_view what) {
  if (x.is_scalar()) return make(abreast_broadcast_to, reshaped(as_real(x), {}), Ints{count});
  if (x.dims() != Dims{count, 1} && x.dims() != Dims{1, count})
    fail("{} is {}, but must be {}x1 or a scalar", what, to_string(x.dims()), count);
  return reshaped(as_real(x), {count});
}

Reals::Reals(const Call& call, const Options& options, std::string_view name) {
  if (const auto position = options.find(name)) values_ = numbers_of(call.native(*position));
}

Fields::Fields(const Call& call, const Options& options, Index count) {
  const auto position = options.find("Fields");
  if (!position) return;
  const Array x = as_real(call.array(*position));
  if (x.dims().size() > 2 || x.dims()[0] != count)
    fail("Fields is {}, but must have {} rows and a column for each", to_string(x.dims()), count);
  columns_ = columns_of(x);
  handles_ = handles_of(columns_);
}

abreast_gravity_options gravity_options(const Call& call, const Options& options,
                                        std::string& method) {
  const abreast_gravity_options defaults = abreast_gravity_defaults();
  const auto position = options.find("Method");
  method = position ? call.text(*position) : defaults.method;
  return {options.number("Softening").value_or(defaults.softening), method.c_str(),
          options.number("Tolerance").value_or(defaults.tolerance),
          options.number("G").value_or(defaults.constant)};
}

abreast_lennard_jones_options lennard_jones_options(const Options& options) {
  const abreast_lennard_jones_options defaults = abreast_lennard_jones_defaults();
  return {options.number("Cutoff").value_or(defaults.cutoff),
          options.number("Epsilon").value_or(defaults.epsilon),
          options.number("Sigma").value_or(defaults.sigma),
          options.number("Shifted").value_or(0) != 0};
}

mxArray* structs_of(const abreast_holding_list& list) {
  return structs_of<abreast_holding>(list.holdings, list.count, [](const abreast_holding& held) {
    return Record{{"device", held.device}, {"particles", held.particles}, {"ghosts", held.ghosts}};
  });
}

Law::Law(const mxArray* function, const Options& options)
    : function_(function), cutoff_(options.number("Cutoff").value_or(HUGE_VAL)) {
  if (!is_object_of(function, "function_handle")) fail("the law must be a function handle");
}

int Law::call(const abreast_pair* pair, void* context, abreast_array** force,
              abreast_array** energy) {
  auto& self = *static_cast<Law*>(context);
  return self.callback_.attempt([&] {
    const std::vector<Array> terms = self.terms(*pair);
    check(abreast_share(terms[0].handle(), force));
    if (terms.size() > 1) check(abreast_share(terms[1].handle(), energy));
  });
}

std::vector<Array> Law::terms(const abreast_pair& pair) const {
  std::vector<Array> arguments = {nonnegative(make(abreast_share, pair.r))};
  for (std::size_t i = 0; i < pair.own.count; ++i) {
    arguments.push_back(make(abreast_share, pair.own.values[i]));
    arguments.push_back(make(abreast_share, pair.other.values[i]));
  }
  const mxArray* law =
      evaluate("abreast.internal.with_terms_in_cell",
               {function_, mxCreateDoubleScalar(static_cast<double>(arguments.size()))});
  std::vector<Array> found = call_handle(law, arguments, 1, items_of);
  for (Array& x : found) {
    if (!x.is_scalar() && x.dims() != arguments[0].dims())
      fail("the law must work on each element, and not give the size {}", to_string(x.dims()));
    x = reshaped(as_real(x), x.is_scalar() ? Dims() : Dims{x.numel()});
  }
  return found;
}

namespace {

void gravity(Call& call) {
  const Options options(call, 2, gravity_names);
  const Array position = rows_of(call.array(0), "the positions");
  const Array mass = one_each(call.array(1), count_of(position), "the mass");
  std::string method;
  const abreast_gravity_options own = gravity_options(call, options, method);
  abreast_array* acceleration = nullptr;
  abreast_array* potential = nullptr;
  check(abreast_gravity(position.handle(), mass.handle(), &own, &acceleration,
                        call.results_wanted() > 1 ? &potential : nullptr));
  call.give(transposed(Array(acceleration)));
  if (potential != nullptr) call.give(Array(potential));
}

void give(Call& call, const abreast_forces& found) {
  call.give(transposed(Array(found.force)));
  call.give(mxCreateDoubleScalar(found.energy));
  call.give(mxCreateDoubleScalar(found.virial));
}

void lennard_jones(Call& call) {
  const Options options(call, 1, joined({"Box"}, lennard_jones_names));
  const abreast_lennard_jones_options own = lennard_jones_options(options);
  abreast_forces found = {};
  check(abreast_lennard_jones(rows_of(call.array(0), "the positions").handle(),
                              Reals(call, options, "Box").list(), &own, &found));
  give(call, found);
}

void pairwise(Call& call) {
  const Options options(call, 2, joined({"Box"}, law_names));
  Law law(call.raw(0), options);
  const abreast_pair_law own = law.for_library();
  const Array position = rows_of(call.array(1), "the positions");
  abreast_forces found = {};
  const abreast_status status =
      abreast_pairwise(&own, position.handle(), Reals(call, options, "Box").list(),
                       Fields(call, options, count_of(position)).list(), &found);
  law.rethrow();
  check(status);
  give(call, found);
}

}  // namespace

Functions force_functions() {
  return {{"gravity", gravity}, {"lennard_jones", lennard_jones}, {"pairwise", pairwise}};
}

}  // namespace abreast::matlab
