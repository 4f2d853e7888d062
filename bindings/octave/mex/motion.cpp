// Simulations of particles, and their standard starts.

#include <algorithm>

#include "classes.h"
#include "forces.h"
#include "functions.h"
#include "native.h"
#include "records.h"
#include "roster.h"

namespace abreast::matlab {
namespace {

const Names state_names = {"Force", "Dt", "Position", "Velocity", "Mass",
                           "Box",   "Id", "Time",     "Step"};
const Names fluid_names = {"SmoothingLength", "SoundSpeed", "RestDensity", "Viscosity",
                           "Diffusion",       "Gravity",    "Density",     "Wall"};

struct Run {
  Owned<abreast_simulation> handle;
  Index axes;
  double dt;
};

const Run& run_of(const Call& call) { return Roster<Run>::all().find(call, "simulation"); }

/// C would take 0 for no length at all.
double length_of_step(const Call& call, std::size_t position) {
  const double dt = number_in(call, position, "the length of a step");
  if (!(dt > 0)) fail("the length of a step must be positive, not {}", dt);
  return dt;
}

Array identifiers_of(const Array& given, Index count) {
  Array id = one_each(given, count, "Id");
  if (!is_float(id.dtype())) return id;
  if (any(differs(id - trunc(id), 0))) fail("Id must hold whole numbers");
  return cast(id, ABREAST_INT64);
}

/// `law` is null for the forces that are built in.
void begin(Call& call, const Options& options, const abreast_interaction& interaction,
           const Law* law = nullptr) {
  const auto given = [&](std::string_view name) {
    const auto position = options.find(name);
    return position ? call.array(*position) : Array();
  };
  if (!options.find("Position")) fail("the start has no Position");
  const Array position = rows_of(given("Position"), "the positions");
  const Index count = count_of(position);
  Array velocity = given("Velocity");
  if (velocity && velocity.dims() != reversed(position.dims())) {
    fail("Velocity is {}, and the positions are {}", to_string(velocity.dims()),
         to_string(reversed(position.dims())));
  }
  if (velocity) velocity = rows_of(velocity, "Velocity");
  // Without any of the user's, messages name particles by their rows.
  const Array id = options.find("Id") ? identifiers_of(given("Id"), count)
                                      : make(abreast_arange, 1.0, static_cast<double>(count + 1),
                                             1.0, ABREAST_UINT32);
  std::vector<Array> kept;
  const auto each = [&](std::string_view name) -> const abreast_array* {
    const Array x = given(name);
    return x ? kept.emplace_back(one_each(x, count, name)).handle() : nullptr;
  };
  const Fields fields(call, options, count);
  const Reals box(call, options, "Box");
  const abreast_state start = {position.handle(),
                               velocity ? velocity.handle() : nullptr,
                               each("Mass"),
                               id.handle(),
                               each("Density"),
                               each("Wall"),
                               fields.list(),
                               box.list(),
                               options.number("Time").value_or(0),
                               options.integer("Step").value_or(0)};
  const auto dt_at = options.find("Dt");
  const double dt = dt_at ? length_of_step(call, *dt_at) : 0;

  abreast_simulation* made = nullptr;
  const abreast_status status = abreast_simulation_new(&start, interaction, &made);
  if (law != nullptr) law->rethrow();
  check(status);
  call.give_number(
      Roster<Run>::all().add({{made, abreast_simulation_free}, position.dims()[0], dt}));
}

void begin_fluid(Call& call) {
  const Options options(call, 0, joined(state_names, fluid_names));
  const auto length = options.number("SmoothingLength");
  const auto speed = options.number("SoundSpeed");
  if (!length || !speed) fail("a fluid needs a SmoothingLength and a SoundSpeed");
  const abreast_fluid_options defaults = abreast_fluid_defaults();
  const Reals gravity(call, options, "Gravity");
  const abreast_fluid_options own = {*length,
                                     *speed,
                                     options.number("RestDensity").value_or(defaults.rest_density),
                                     options.number("Viscosity").value_or(defaults.viscosity),
                                     options.number("Diffusion").value_or(defaults.diffusion),
                                     gravity.list()};
  begin(call, options, {nullptr, nullptr, &own, nullptr});
}

/// Takes only names and values. The force tells which names are allowed.
void new_simulation(Call& call) {
  Names all = state_names;
  for (const Names* names : {&gravity_names, &lennard_jones_names, &fluid_names})
    all.append_range(*names);
  const auto force = Options(call, 0, joined(all, {"Fields"})).find("Force");
  if (force && is_object_of(call.raw(*force), "function_handle")) {
    const Options options(call, 0, joined(state_names, law_names));
    Law law(call.raw(*force), options);
    const abreast_pair_law own = law.for_library();
    return begin(call, options, {nullptr, nullptr, nullptr, &own}, &law);
  }
  const std::string name = force && call.is_text(*force) ? call.text(*force) : "";
  if (name == "gravity") {
    const Options options(call, 0, joined(state_names, gravity_names));
    std::string method;
    const abreast_gravity_options own = gravity_options(call, options, method);
    return begin(call, options, {&own, nullptr, nullptr, nullptr});
  }
  if (name == "lennard_jones") {
    const Options options(call, 0, joined(state_names, lennard_jones_names));
    const abreast_lennard_jones_options own = lennard_jones_options(options);
    return begin(call, options, {nullptr, &own, nullptr, nullptr});
  }
  if (name == "fluid") return begin_fluid(call);
  fail("give a Force: 'gravity', 'lennard_jones', 'fluid' or a function handle");
}

/// After the simulation and how far it is to go.
double dt_of(const Call& call) {
  call.expect(2, 3);
  return call.count() > 2 ? length_of_step(call, 2) : run_of(call).dt;
}

void advance(Call& call) {
  check(abreast_advance(run_of(call).handle.get(), integer_in(call, 1, "the number of steps"),
                        dt_of(call)));
}

void advance_to(Call& call) {
  check(abreast_advance_to(run_of(call).handle.get(), number_in(call, 1, "the time"), dt_of(call),
                           ABREAST_NONE));
}

template <class Number>
Function reading(abreast_status (*read)(const abreast_simulation*, Number*)) {
  return [=](Call& call) {
    Number number = 0;
    check(read(run_of(call).handle.get(), &number));
    call.give(mxCreateDoubleScalar(static_cast<double>(number)));
  };
}

Function reading_vectors(decltype(&abreast_simulation_position) read) {
  return giving(
      [=](const Call& call) { return transposed(make(read, run_of(call).handle.get())); });
}

mxArray* row_of_reals(abreast_reals numbers) {
  mxArray* row = mxCreateDoubleMatrix(1, static_cast<mwSize>(numbers.count), mxREAL);
  std::copy_n(numbers.values, numbers.count, mxGetPr(row));
  return row;
}

/// Its names are the options of a simulation.
Record state_record(const abreast_state& state) {
  Record record;
  const auto add = [&](const char* name, const abreast_array* handle) {
    if (handle == nullptr) return;
    const Array x = make(abreast_share, handle);
    record.emplace_back(name,
                        object_of(hold(abreast_shape(handle).count == 2 ? transposed(x) : x)));
  };
  add("Position", state.position);
  add("Velocity", state.velocity);
  add("Mass", state.mass);
  add("Id", state.id);
  add("Density", state.density);
  add("Wall", state.wall);
  if (state.fields.count > 0)
    record.emplace_back("Fields", object_of(hold(make(abreast_stack, state.fields, Index{0}))));
  if (state.box.count > 0) record.emplace_back("Box", row_of_reals(state.box));
  record.emplace_back("Time", state.time);
  record.emplace_back("Step", state.step);
  return record;
}

void state(Call& call) {
  call.give(struct_of(state_record(
      *owned(abreast_state_free, abreast_simulation_state, run_of(call).handle.get()))));
}

void diagnostics(Call& call) {
  const Run& run = run_of(call);
  abreast_diagnostics found = {};
  check(abreast_simulation_diagnostics(run.handle.get(), &found));
  call.give(struct_of(
      {{"kinetic", found.kinetic},
       {"potential", found.potential},
       {"energy", found.energy},
       {"virial", found.virial},
       {"momentum", row_of_reals({found.momentum, static_cast<std::size_t>(run.axes)})}}));
}

void holdings(Call& call) {
  call.give(structs_of(
      *owned(abreast_holding_list_free, abreast_simulation_holdings, run_of(call).handle.get())));
}

Record interaction_record(const abreast_interaction& interaction) {
  if (const auto* stars = interaction.gravity) {
    return {{"Force", "gravity"},
            {"Softening", stars->softening},
            {"Method", stars->method},
            {"Tolerance", stars->tolerance},
            {"G", stars->constant}};
  }
  if (const auto* atoms = interaction.lennard_jones) {
    return {{"Force", "lennard_jones"},
            {"Cutoff", atoms->cutoff},
            {"Epsilon", atoms->epsilon},
            {"Sigma", atoms->sigma},
            {"Shifted", mxCreateLogicalScalar(static_cast<mxLogical>(atoms->shifted))}};
  }
  const auto [length, speed, density, viscosity, diffusion, gravity] = *interaction.fluid;
  return {{"Force", "fluid"},
          {"SmoothingLength", length},
          {"SoundSpeed", speed},
          {"RestDensity", density},
          {"Viscosity", viscosity},
          {"Diffusion", diffusion},
          {"Gravity", row_of_reals(gravity)}};
}

/// For a start that takes a size, one whole number as an option, and a precision.
template <class Number>
Function starting(abreast_status (*start)(Index, Number, DType, abreast_problem**),
                  const char* option, Index by_default) {
  return [=](Call& call) {
    const bool is_single = call.take("single");
    call.take("double");
    const Index number = Options(call, 1, {option}).integer(option).value_or(by_default);
    if (!std::in_range<Number>(number)) fail("{} cannot be {}", option, number);
    const auto problem =
        owned(abreast_problem_free, start, integer_in(call, 0, "the size"),
              static_cast<Number>(number), is_single ? ABREAST_FLOAT32 : ABREAST_FLOAT64);
    Record record = state_record(*problem->state);
    record.append_range(interaction_record(problem->interaction));
    if (problem->dt > 0) record.emplace_back("Dt", problem->dt);
    call.give(struct_of(record));
  };
}

}  // namespace

Functions motion_functions() {
  return {{"Simulation", new_simulation},
          {"free_simulation", [](Call& call) { Roster<Run>::all().free(call); }},
          {"advance", advance},
          {"advance_to", advance_to},
          {"Time", reading(abreast_simulation_time)},
          {"Step", reading(abreast_simulation_step)},
          {"Position", reading_vectors(abreast_simulation_position)},
          {"Velocity", reading_vectors(abreast_simulation_velocity)},
          {"state", state},
          {"diagnostics", diagnostics},
          {"holdings", holdings},
          {"plummer_sphere", starting(abreast_plummer_sphere, "Seed", 0)},
          {"fcc_melt", starting(abreast_fcc_melt, "Seed", 0)},
          {"dam_break", starting(abreast_dam_break, "Dimensions", 2)}};
}

}  // namespace abreast::matlab
