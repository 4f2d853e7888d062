// Forces, simulations, their standard starts, and domains.

#include "abreast/particles.h"

#include <fmt/format.h>

#include <algorithm>

#include "custom_kernel.h"
#include "translation.h"

using namespace abreast;             // NOLINT(google-build-using-namespace)
using namespace abreast::c;          // NOLINT(google-build-using-namespace)
using namespace abreast::particles;  // NOLINT(google-build-using-namespace)

struct abreast_simulation {  // NOLINT(readability-identifier-naming)
  Simulation simulation;
};

struct abreast_domain {  // NOLINT(readability-identifier-naming)
  Domain domain;
};

namespace {

using Owned = std::unique_ptr<abreast_array>;

constexpr const char* method_names[] = {"auto", "all_pairs", "tree"};

// From C.

std::vector<double> numbers_of(abreast_reals reals) {
  const auto values = span_of(reals.values, reals.count, "a list of reals");
  return {values.begin(), values.end()};
}

Method method_of(std::string_view name) {
  const auto* found = std::ranges::find(method_names, name);
  if (found != std::end(method_names)) return static_cast<Method>(found - method_names);
  throw Error(Error::Kind::value,
              fmt::format("gravity: the method is 'auto', 'all_pairs' or 'tree', not '{}'", name));
}

Gravity options_of(const abreast_gravity_options* options) {
  if (options == nullptr) return {};
  const auto [softening, method, tolerance, constant] = *options;
  return {softening, method_of(required(method, "the method")), tolerance, constant};
}

LennardJones options_of(const abreast_lennard_jones_options* options) {
  if (options == nullptr) return {};
  return {options->cutoff, options->epsilon, options->sigma, options->shifted};
}

Fluid options_of(const abreast_fluid_options* options) {
  const auto [length, speed, density, viscosity, diffusion, gravity] = *options;
  return {length, speed, density, viscosity, diffusion, numbers_of(gravity)};
}

PairTerms terms_of(const abreast_pair_law& law, const abreast_pair& pair) {
  abreast_array* force = nullptr;
  abreast_array* energy = nullptr;
  const int returned = law.callback(&pair, law.context, &force, &energy);
  const Owned owners[] = {Owned(force), Owned(energy != force ? energy : nullptr)};
  require_success(returned);
  PairTerms terms = {required(force, "the law's force")->value};
  if (energy != nullptr) terms.energy = energy->value;
  return terms;
}

Pairwise options_of(const abreast_pair_law* law) {
  required(required(law, "the law")->callback, "the law's callback");
  return {[law](const Array& r, const std::vector<Array>& own, const std::vector<Array>& other) {
            const abreast_array distance = {r};
            return terms_of(*law, {&distance, Handles(own).list(), Handles(other).list()});
          },
          law->cutoff};
}

Interaction interaction_of(const abreast_interaction& interaction) {
  const auto [gravity, atoms, fluid, law] = interaction;
  const void* const members[] = {gravity, atoms, fluid, law};
  if (std::ranges::count(members, nullptr) != 3)
    throw Misuse("the interaction needs exactly one member that is not NULL");
  if (gravity != nullptr) return options_of(gravity);
  if (atoms != nullptr) return options_of(atoms);
  if (fluid != nullptr) return options_of(fluid);
  return options_of(law);
}

particles::State state_of(const abreast_state& state) {
  const auto unless_null = [](const abreast_array* x) {
    return x == nullptr ? std::nullopt : std::optional(of(x));
  };
  return {of(required(state.position, "the position")),
          unless_null(state.velocity),
          state.mass != nullptr ? operand(state.mass) : particles::State().mass,
          unless_null(state.id),
          unless_null(state.density),
          unless_null(state.wall),
          of(state.fields),
          numbers_of(state.box),
          state.time,
          state.step};
}

auto& simulation_in(auto* handle) { return required(handle, "the simulation")->simulation; }
auto& domain_in(auto* handle) { return required(handle, "the domain")->domain; }

// To C.

abreast_reals record_of(const std::vector<double>& numbers) {
  return {numbers.data(), numbers.size()};
}

abreast_gravity_options record_of(const Gravity& options) {
  return {options.softening, method_names[std::to_underlying(options.method)], options.tolerance,
          options.constant};
}

abreast_lennard_jones_options record_of(const LennardJones& options) {
  return {options.cutoff, options.epsilon, options.sigma, options.shifted};
}

/// It points into `options`.
abreast_fluid_options record_of(const Fluid& options) {
  return {options.smoothing_length, options.sound_speed, options.rest_density,
          options.viscosity,        options.diffusion,   record_of(options.gravity)};
}

abreast_forces record_of(const Forces& found) {
  return {new abreast_array{found.force}, found.energy, found.virial};
}

class OwnedState : public abreast_state {
 public:
  explicit OwnedState(const particles::State& state) : fields_(state.fields), box_(state.box) {
    const auto handle_of = [&](const auto& x) { return x ? &arrays_.emplace_back(*x) : nullptr; };
    position = handle_of(&state.position);
    velocity = handle_of(state.velocity);
    mass = handle_of(&state.mass);
    id = handle_of(state.id);
    density = handle_of(state.density);
    wall = handle_of(state.wall);
    fields = fields_.list();
    box = record_of(box_);
    time = state.time;
    step = state.step;
  }

 private:
  std::deque<abreast_array> arrays_;
  Handles fields_;
  Box box_;
};

class OwnedProblem : public abreast_problem {
 public:
  explicit OwnedProblem(const particles::Start& start)
      : abreast_problem{&state_, {}, start.dt.value_or(0)},
        state_(start.state),
        interaction_(start.interaction) {
    if (const auto* options = std::get_if<Gravity>(&interaction_))
      interaction.gravity = &(gravity_ = record_of(*options));
    if (const auto* options = std::get_if<LennardJones>(&interaction_))
      interaction.lennard_jones = &(lennard_jones_ = record_of(*options));
    if (const auto* options = std::get_if<Fluid>(&interaction_))
      interaction.fluid = &(fluid_ = record_of(*options));
  }

 private:
  OwnedState state_;
  Interaction interaction_;
  abreast_gravity_options gravity_ = {};
  abreast_lennard_jones_options lennard_jones_ = {};
  abreast_fluid_options fluid_ = {};
};

struct OwnedHoldingList : abreast_holding_list {
  explicit OwnedHoldingList(std::vector<Holding> found)
      : held(std::move(found)), records(held, [](const Holding& holding) {
          return abreast_holding{holding.device.c_str(), holding.particles, holding.ghosts};
        }) {
    holdings = records.data();
    count = held.size();
  }
  std::vector<Holding> held;
  Records<abreast_holding> records;
};

}  // namespace

abreast_gravity_options abreast_gravity_defaults() { return record_of(Gravity()); }
abreast_lennard_jones_options abreast_lennard_jones_defaults() { return record_of(LennardJones()); }
abreast_fluid_options abreast_fluid_defaults() { return record_of(Fluid()); }

abreast_status abreast_gravity(const abreast_array* position, const abreast_array* mass,
                               const abreast_gravity_options* options, abreast_array** acceleration,
                               abreast_array** potential) {
  return fill(__func__, acceleration, [&] {
    const Attraction found =
        gravity(of(position), operand(mass), options_of(options), potential != nullptr);
    auto handle = std::make_unique<abreast_array>(found.acceleration);
    if (potential != nullptr && found.potential) *potential = new abreast_array{*found.potential};
    return handle.release();
  });
}

abreast_status abreast_lennard_jones(const abreast_array* position, abreast_reals box,
                                     const abreast_lennard_jones_options* options,
                                     abreast_forces* out) {
  return fill(__func__, out, [&] {
    return record_of(lennard_jones(of(position), numbers_of(box), options_of(options)));
  });
}

abreast_status abreast_pairwise(const abreast_pair_law* law, const abreast_array* position,
                                abreast_reals box, abreast_arrays fields, abreast_forces* out) {
  return fill(__func__, out, [&] {
    return record_of(pairwise(options_of(law), of(position), numbers_of(box), of(fields)));
  });
}

void abreast_state_free(abreast_state* state) { delete static_cast<OwnedState*>(state); }
void abreast_holding_list_free(abreast_holding_list* list) {
  delete static_cast<OwnedHoldingList*>(list);
}

abreast_status abreast_simulation_new(const abreast_state* start, abreast_interaction interaction,
                                      abreast_simulation** out) {
  return produce<abreast_simulation>(__func__, out, [&] {
    return Simulation(state_of(*required(start, "the start")), interaction_of(interaction));
  });
}
abreast_status abreast_simulation_share(const abreast_simulation* simulation,
                                        abreast_simulation** out) {
  return produce<abreast_simulation>(__func__, out, [&] { return simulation_in(simulation); });
}
void abreast_simulation_free(abreast_simulation* simulation) { delete simulation; }

abreast_status abreast_advance(abreast_simulation* simulation, int64_t steps, double dt) {
  return guarded(__func__, [&] { simulation_in(simulation).advance(steps, unless_zero(dt)); });
}
abreast_status abreast_advance_to(abreast_simulation* simulation, double time, double dt,
                                  int64_t most_steps) {
  return guarded(__func__, [&] {
    simulation_in(simulation)
        .advance_to(time, unless_zero(dt), unless_none(most_steps).value_or(INT64_MAX));
  });
}

abreast_status abreast_simulation_time(const abreast_simulation* simulation, double* out) {
  return fill(__func__, out, [&] { return simulation_in(simulation).time(); });
}
abreast_status abreast_simulation_step(const abreast_simulation* simulation, int64_t* out) {
  return fill(__func__, out, [&] { return simulation_in(simulation).step(); });
}
abreast_status abreast_simulation_position(const abreast_simulation* simulation,
                                           abreast_array** out) {
  return produce(__func__, out, [&] { return simulation_in(simulation).position(); });
}
abreast_status abreast_simulation_velocity(const abreast_simulation* simulation,
                                           abreast_array** out) {
  return produce(__func__, out, [&] { return simulation_in(simulation).velocity(); });
}
abreast_status abreast_simulation_state(const abreast_simulation* simulation, abreast_state** out) {
  return produce<OwnedState>(__func__, out, [&] { return simulation_in(simulation).state(); });
}
abreast_status abreast_simulation_diagnostics(const abreast_simulation* simulation,
                                              abreast_diagnostics* out) {
  return fill(__func__, out, [&] {
    const Diagnostics found = simulation_in(simulation).diagnostics();
    abreast_diagnostics record = {found.kinetic, found.potential, found.energy(), found.virial, {}};
    std::ranges::copy(found.momentum, record.momentum);
    return record;
  });
}
abreast_status abreast_simulation_holdings(const abreast_simulation* simulation,
                                           abreast_holding_list** out) {
  return produce<OwnedHoldingList>(__func__, out,
                                   [&] { return simulation_in(simulation).holdings(); });
}

void abreast_problem_free(abreast_problem* problem) { delete static_cast<OwnedProblem*>(problem); }

abreast_status abreast_plummer_sphere(int64_t count, uint64_t seed, abreast_dtype dtype,
                                      abreast_problem** out) {
  return produce<OwnedProblem>(__func__, out,
                               [&] { return plummer_sphere(count, seed, of(dtype)); });
}
abreast_status abreast_fcc_melt(int64_t cells, uint64_t seed, abreast_dtype dtype,
                                abreast_problem** out) {
  return produce<OwnedProblem>(__func__, out, [&] { return fcc_melt(cells, seed, of(dtype)); });
}
abreast_status abreast_dam_break(int64_t across, int dimensions, abreast_dtype dtype,
                                 abreast_problem** out) {
  return produce<OwnedProblem>(__func__, out,
                               [&] { return dam_break(across, dimensions, of(dtype)); });
}

abreast_status abreast_domain_new(const abreast_kernel* kernel, const abreast_array* position,
                                  abreast_arrays fields, double reach, abreast_reals box,
                                  abreast_domain** out) {
  return produce<abreast_domain>(__func__, out, [&] {
    return Domain(of(kernel), of(position), of(fields), reach, numbers_of(box));
  });
}
abreast_status abreast_domain_share(const abreast_domain* domain, abreast_domain** out) {
  return produce<abreast_domain>(__func__, out, [&] { return domain_in(domain); });
}
void abreast_domain_free(abreast_domain* domain) { delete domain; }

abreast_status abreast_domain_run(abreast_domain* domain, const abreast_kernel* kernel,
                                  abreast_arrays numbers) {
  return guarded(__func__, [&] {
    std::vector<Scalar> typed;
    for (const abreast_array* x : span_of(numbers.values, numbers.count, "the list of numbers"))
      typed.push_back(kernel_number(x));
    domain_in(domain).run(of(kernel), typed);
  });
}
abreast_status abreast_domain_refresh(abreast_domain* domain) {
  return guarded(__func__, [&] { domain_in(domain).refresh(); });
}
abreast_status abreast_domain_redistribute(abreast_domain* domain) {
  return guarded(__func__, [&] { domain_in(domain).redistribute(); });
}

abreast_status abreast_domain_position(const abreast_domain* domain, abreast_array** out) {
  return produce(__func__, out, [&] { return domain_in(domain).position(); });
}
abreast_status abreast_domain_field(const abreast_domain* domain, int64_t i, abreast_array** out) {
  return produce(__func__, out, [&] { return domain_in(domain).field(i); });
}
abreast_status abreast_domain_holdings(const abreast_domain* domain, abreast_holding_list** out) {
  return produce<OwnedHoldingList>(__func__, out, [&] { return domain_in(domain).holdings(); });
}
