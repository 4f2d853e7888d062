#include "particles/system.h"

#include <cmath>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "graph/build.h"
#include "particles/traced_law.h"

namespace abreast::detail {
namespace {

using particles::Fluid;
using particles::Gravity;
using particles::LennardJones;
using particles::Pairwise;

void check_options(const Inputs& inputs, const Gravity& options) {
  inputs.require_positive(options.softening, "the softening", /*may_be_zero=*/true);
  inputs.require_positive(options.tolerance, "the tolerance");
  inputs.require_positive(options.constant, "G");
}

void check_options(const Inputs& inputs, const LennardJones& options) {
  inputs.require_positive(options.cutoff, "the cutoff");
  inputs.require_positive(options.epsilon, "epsilon", /*may_be_zero=*/true);
  inputs.require_positive(options.sigma, "sigma");
  if (options.cutoff < options.sigma) {
    fail(Error::Kind::value,
         "{}: the cutoff of {:g} is under sigma, {:g}; it is a length, such as 2.5 times sigma",
         inputs.setting().name, options.cutoff, options.sigma);
  }
}

void check_options(const Inputs& inputs, const Fluid& options) {
  inputs.require_positive(options.smoothing_length, "the smoothing length");
  inputs.require_positive(options.sound_speed, "the speed of sound");
  inputs.require_positive(options.rest_density, "the rest density");
  inputs.require_positive(options.viscosity, "the viscosity", /*may_be_zero=*/true);
  inputs.require_positive(options.diffusion, "the diffusion", /*may_be_zero=*/true);
  const Setting& setting = inputs.setting();
  if (options.gravity.empty()) return;
  if (std::ssize(options.gravity) != setting.dimensions ||
      !std::ranges::all_of(options.gravity, [](double g) { return std::isfinite(g); })) {
    fail(Error::Kind::value, "{}: gravity must be {} finite numbers, one for each axis",
         setting.name, setting.dimensions);
  }
}

void check_options(const Inputs& inputs, const Pairwise& options) {
  if (options.cutoff != std::numeric_limits<double>::infinity())
    inputs.require_positive(options.cutoff, "the cutoff");
}

Demand in_all(const Recipe& recipe, bool moves) {
  constexpr double likely_steps = 200;
  Demand demand = recipe.demand;
  demand.repeats = moves ? likely_steps : 1;
  return demand;
}

}  // namespace

System::System(std::string_view name, const particles::State& state,
               const particles::Interaction& interaction, bool moves)
    : inputs_(name, state.position, state.box, state.id, moves),
      recipe_(choose_recipe(state, interaction)),
      workforce_(in_all(recipe_, moves), *copying_kernel(setting().dtype)) {
  take_arrays(state, interaction);
  for (std::size_t i = 0; i < workforce_.devices().size(); ++i)
    members_.push_back({{}, recipe_.make(workforce_), {}});
}

Recipe System::choose_recipe(const particles::State& state,
                             const particles::Interaction& interaction) {
  std::visit([&](const auto& options) { check_options(inputs_, options); }, interaction);
  if (const auto* gravity = std::get_if<Gravity>(&interaction))
    return recipe_for(setting(), *gravity);
  if (const auto* atoms = std::get_if<LennardJones>(&interaction))
    return recipe_for(setting(), law_of(*atoms), atoms->cutoff);
  if (const auto* fluid = std::get_if<Fluid>(&interaction))
    return recipe_for(setting(), law_of(*fluid, setting().dimensions), 2 * fluid->smoothing_length);
  const auto& pairwise = std::get<Pairwise>(interaction);
  TracedLaw traced(pairwise.law, state.fields.size(), setting().dtype);
  has_energy_ = traced.has_energy;
  return recipe_for(setting(), law_of(std::move(traced), pairwise.cutoff), pairwise.cutoff);
}

void System::take_arrays(const particles::State& state, const particles::Interaction& interaction) {
  const auto* fluid = std::get_if<Fluid>(&interaction);
  if (fluid == nullptr && (state.wall || state.density))
    fail(Error::Kind::value, "{}: only a fluid has walls and a density", setting().name);
  if (!state.fields.empty() && !std::holds_alternative<Pairwise>(interaction))
    fail(Error::Kind::value, "{}: only a pair law has fields", setting().name);
  const auto ready = [&](const Array& x) {
    return workforce_.to_load(in_rows(x, setting().dtype, setting().name));
  };
  const auto with_fourth = [&](const std::optional<Array>& vectors, View fourth) {
    Lanes lanes(vectors ? 0 : setting().dimensions);
    if (vectors) lanes.push_back(ready(*vectors));
    if (setting().dimensions == 2) lanes.emplace_back();
    lanes.push_back(std::move(fourth));
    return lanes;
  };

  Array mass = inputs_.numbers(state.mass, "mass");
  if (std::holds_alternative<Gravity>(interaction)) {
    inputs_.require(mass >= 0, mass, "mass", "0 or more");
  } else {
    inputs_.require(mass > 0, mass, "mass", "above 0");
  }
  std::optional<Array> velocity;
  if (state.velocity) velocity = inputs_.vectors(*state.velocity, "velocity");
  if (state.wall) {
    inputs_.require_shape(*state.wall, "walls");
    const Array wall = astype(*state.wall, DType::boolean);
    mass = where(wall, -mass, mass);
    if (velocity) {
      inputs_.require(logical_not(wall(ellipsis, newaxis)) | (*velocity == 0), *velocity,
                      "velocity", "0, since it is a wall");
    }
  }
  arrays_[0] = with_fourth(Array(inputs_.take_position()), ready(mass));
  View density;
  if (fluid != nullptr) {
    const Array given =
        inputs_.numbers(state.density ? Operand(*state.density) : fluid->rest_density, "density");
    inputs_.require(given > 0, given, "density", "above 0");
    density = ready(given);
  }
  if (setting().moves) arrays_[velocity_column] = with_fourth(velocity, density);
  if (fluid != nullptr) arrays_[second_column] = arrays_[velocity_column];
  for (const Array& field : state.fields)
    arrays_[second_column].push_back(ready(inputs_.numbers(field, "field")));
}

void System::load(Worker& worker, Shard& shard) const {
  const Loader loader(worker, shard, force_columns, workforce_.rows_of(worker.rank()));
  for (std::size_t column = 0; column < arrays_.size(); ++column) {
    if (!arrays_[column].empty())
      loader.load_quads(column, arrays_[column], column != velocity_column);
  }
}

void System::run(std::string_view name, FunctionRef<void(Worker&, Member&)> job) {
  workforce_.run(name, [&](Worker& worker) {
    Member& member = members_[worker.seat()];
    if (member.shard.columns.empty()) {
      load(worker, member.shard);
      member.force->arrange(worker, member.shard, 0);
    }
    job(worker, member);
    return member.shard.count;
  });
  arrays_ = {};
}

std::vector<particles::Holding> System::holdings() const {
  std::vector<particles::Holding> list;
  for (const auto& [device, member] : std::views::zip(workforce_.devices(), members_))
    list.push_back({device->name(), member.shard.count, member.shard.ghosts});
  return list;
}

View System::new_numbers() const {
  return workforce_.new_array({setting().particles}, setting().dtype);
}

View System::new_vectors() const {
  return workforce_.new_array({setting().particles, setting().dimensions}, setting().dtype);
}

void System::raise(const kernels::Fault& fault, std::string_view when) const {
  using Kind = kernels::Fault::Kind;
  if (fault.kind == Kind::none) return;
  const std::string particle = inputs_.particle(fault.row);
  const std::string cause =
      fault.kind == Kind::force
          ? fmt::format("the force on {} is not finite; it may be too near another", particle)
      : fault.kind == Kind::leap
          ? fmt::format(
                "{} would move by {:.3g} in one step, past the cutoff of {:g}; the run has "
                "blown up, from too long a step or particles that overlap",
                particle, fault.value, recipe_.longest_leap)
          : fmt::format(
                "the density of {} is {:.3g}; the run has blown up, from too low a speed of "
                "sound or particles that overlap",
                particle, fault.value);
  fail(Error::Kind::value, "{}: {}{}", setting().name, when, cause);
}

}  // namespace abreast::detail
