#include "problem.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "digest.h"
#include "forces.h"
#include "scales.h"
#include "support/fail.h"

namespace abreast::cli {
namespace {

using detail::fail;
using particles::State;

std::string source_of(const Input& input) {
  const State& state = input.state;
  const auto mass = input.has_mass ? std::optional(*state.mass.array()) : std::nullopt;
  return digest_of({state.position, state.velocity, mass, state.id, state.density, state.wall,
                    input.labels.type},
                   fmt::format("{} {} {}", state.time, input.labels.species, input.labels.groups));
}

void set_dimensions(Index dimensions, State& state) {
  if (dimensions > dimensions_of(state))
    fail(Error::Kind::value, "--dimensions is 3, and the input has no z");
  if (dimensions == dimensions_of(state)) return;
  const Array z = state.position(Slice{}, 2);
  if (any(z != z[0]).item<bool>() ||
      (state.velocity && any((*state.velocity)(Slice{}, 2) != 0).item<bool>())) {
    fail(Error::Kind::value, "--dimensions is 2, and the particles do not stay in a plane of z");
  }
  const auto planar = [](const Array& vectors) { return vectors(Slice{}, Slice{.stop = 2}); };
  state.position = planar(state.position);
  state.velocity = state.velocity.transform(planar);
}

/// Leaves the box with a period for each axis, or none, and moves its corner to 0.
void set_box(const ParticlesRequest& request, Problem& problem) {
  particles::Box& box = problem.state.box;
  std::vector<double>& origin = problem.labels.origin;
  const std::size_t axes = dimensions_of(problem.state);
  if (request.box.size() > 1 && request.box.size() != axes)
    fail(Error::Kind::value, "--box needs 1 or {} lengths, and has {}", axes, request.box.size());
  if (!request.box.empty()) box = request.box;
  if (!box.empty()) box.resize(axes, box[0]);
  if (std::ranges::all_of(box, [](double period) { return std::isinf(period); })) box.clear();
  if (!box.empty() && std::holds_alternative<particles::Gravity>(problem.interaction)) {
    if (!request.box.empty()) fail(Error::Kind::value, "gravity has no periodic --box");
    problem.notes.emplace_back("The box is not used: gravity acts in open space.");
    box.clear();
  }
  origin.resize(axes);
  if (box.empty() || std::ranges::all_of(origin, [](double x) { return x == 0; })) {
    origin.clear();
  } else {
    problem.state.position = problem.state.position - asarray(origin);
  }
}

void set_precision(DType dtype, State& state) {
  const auto converted = [&](const Array& x) { return x.dtype() == dtype ? x : astype(x, dtype); };
  state.position = converted(state.position);
  state.velocity = state.velocity.transform(converted);
  state.density = state.density.transform(converted);
  if (const Array* mass = state.mass.array()) state.mass = converted(*mass);
}

/// Takes a file's particles. `problem` gets the force's usual parameters for them.
void take_file(const ParticlesRequest& request, Problem& problem) {
  Input input = read_input(request);
  if (count_of(input.state) == 0) fail(Error::Kind::file, "{} has no particles", request.input);
  problem.source = source_of(input);
  problem.state = std::move(input.state);
  problem.labels = std::move(input.labels);
  problem.notes = std::move(input.notes);
  problem.interaction =
      interaction_named(request.force.empty() ? input.usual_force : request.force);
  if (request.dimensions) set_dimensions(*request.dimensions, problem.state);
  if (input.has_mass || request.mass) return;
  if (std::holds_alternative<particles::Fluid>(problem.interaction))
    fail(Error::Kind::value, "{} has no masses; give that of a particle with --mass",
         request.input);
  problem.notes.emplace_back("The input has no masses, so each is 1.");
}

void take_start(const ParticlesRequest& request, particles::Start start, Problem& problem) {
  problem.source = fmt::format("{} with seed {}", request.input.substr(0, request.input.find(':')),
                               request.seed.value_or(0));
  if (!request.force.empty() && request.force != name_of(start.interaction)) {
    fail(Error::Kind::value, "{} is a start for --force {}", request.input,
         name_of(start.interaction));
  }
  problem.state = std::move(start.state);
  problem.interaction = start.interaction;
  problem.dt = start.dt;
  // By then the water has crossed most of its tank.
  if (std::holds_alternative<particles::Fluid>(start.interaction)) problem.usual_end = 1;
}

}  // namespace

Problem set_up(const ParticlesRequest& request) {
  Problem problem;
  State& state = problem.state;
  std::optional<particles::Start> start = built_in_start(request);
  const bool is_built_in = start.has_value();
  if (is_built_in) {
    take_start(request, *std::move(start), problem);
  } else {
    take_file(request, problem);
  }
  if (request.mass) {
    state.mass = *request.mass;
    problem.source += fmt::format(" and mass {}", *request.mass);
  }
  const bool is_single = request.precision.empty() ? state.position.dtype() == DType::float32
                                                   : request.precision == "float32";
  set_box(request, problem);
  set_precision(is_single ? DType::float32 : DType::float64, state);

  if (auto* gravity = std::get_if<particles::Gravity>(&problem.interaction);
      gravity != nullptr && !is_built_in && !request.softening) {
    gravity->softening = usual_softening(state);
  }
  apply_options(request, dimensions_of(state), problem.interaction);
  if (request.dt) problem.dt = request.dt;
  if (!problem.dt) problem.dt = usual_dt(state, problem.interaction);

  if (!std::holds_alternative<particles::Fluid>(problem.interaction)) {
    if (state.wall) problem.notes.emplace_back("Walls are not used: only a fluid has them.");
    state.density.reset();
    state.wall.reset();
  }
  if (!state.id) {
    const bool is_small = count_of(state) < std::numeric_limits<std::uint32_t>::max();
    state.id = arange(1, count_of(state) + 1, 1, is_small ? DType::uint32 : DType::uint64);
  }
  return problem;
}

Parameters parameters_of(const Problem& problem) {
  const State& state = problem.state;
  Parameters parameters = {{"particles", fmt::to_string(count_of(state))},
                           {"dimensions", fmt::to_string(dimensions_of(state))},
                           {"precision", std::string(to_string(state.position.dtype()))},
                           {"force", std::string(name_of(problem.interaction))}};
  parameters.append_range(options_of(problem.interaction));
  const auto add_list = [&](const char* name, const std::vector<double>& values) {
    if (!values.empty()) parameters.emplace_back(name, fmt::format("{}", fmt::join(values, ",")));
  };
  add_list("box", state.box);
  add_list("origin", problem.labels.origin);
  parameters.emplace_back("dt", problem.dt ? fmt::to_string(*problem.dt) : "adaptive");
  return parameters;
}

}  // namespace abreast::cli
