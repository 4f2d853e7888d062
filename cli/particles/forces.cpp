#include "forces.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/fail.h"

namespace abreast::cli {
namespace {

using detail::fail;
using particles::Fluid;
using particles::Gravity;
using particles::Interaction;
using particles::LennardJones;
using Request = ParticlesRequest;

/// In the order of `Method`.
constexpr std::string_view methods[] = {"auto", "all-pairs", "tree"};

template <class Force>
struct Option {
  const char* name;
  std::optional<double> Request::* given;
  double Force::* value;
};

constexpr Option<Gravity> gravity_options[] = {
    {"softening", &Request::softening, &Gravity::softening},
    {"tolerance", &Request::tolerance, &Gravity::tolerance},
    {"constant", &Request::constant, &Gravity::constant}};
constexpr Option<LennardJones> atom_options[] = {
    {"cutoff", &Request::cutoff, &LennardJones::cutoff},
    {"epsilon", &Request::epsilon, &LennardJones::epsilon},
    {"sigma", &Request::sigma, &LennardJones::sigma}};
constexpr Option<Fluid> fluid_options[] = {
    {"smoothing-length", &Request::smoothing_length, &Fluid::smoothing_length},
    {"sound-speed", &Request::sound_speed, &Fluid::sound_speed},
    {"rest-density", &Request::rest_density, &Fluid::rest_density},
    {"viscosity", &Request::viscosity, &Fluid::viscosity},
    {"diffusion", &Request::diffusion, &Fluid::diffusion}};

/// The force that a given option belongs to, which must be the one in use.
template <class Force>
Force& owner_of(std::string_view option, Interaction& interaction) {
  if (!std::holds_alternative<Force>(interaction)) {
    fail(Error::Kind::value, "--{} is for --force {}, and the force is {}", option,
         name_of(Force{}), name_of(interaction));
  }
  return std::get<Force>(interaction);
}

template <class Force>
void apply(std::span<const Option<Force>> options, const Request& request,
           Interaction& interaction) {
  for (const Option<Force>& option : options) {
    if (const std::optional<double> given = request.*option.given)
      owner_of<Force>(option.name, interaction).*option.value = *given;
  }
}

template <class Force>
Parameters list(std::span<const Option<Force>> options, const Force& force) {
  Parameters parameters;
  for (const Option<Force>& option : options)
    parameters.emplace_back(option.name, fmt::to_string(force.*option.value));
  return parameters;
}

std::vector<double> acceleration_of(const std::vector<double>& given, std::size_t dimensions) {
  if (given.size() == dimensions) return given;
  if (given.size() != 1) {
    fail(Error::Kind::value, "--gravity needs 1 or {} numbers, and has {}", dimensions,
         given.size());
  }
  std::vector<double> downward(dimensions);
  downward.back() -= given[0];
  return downward;
}

}  // namespace

Interaction interaction_named(std::string_view name) {
  if (name == "gravity") return Gravity{};
  if (name == "lennard-jones") return LennardJones{};
  if (name == "fluid") return Fluid{};
  fail(Error::Kind::value, "there is no force '{}'", name);
}

std::string_view name_of(const Interaction& interaction) {
  if (std::holds_alternative<Gravity>(interaction)) return "gravity";
  return std::holds_alternative<Fluid>(interaction) ? "fluid" : "lennard-jones";
}

void apply_options(const Request& request, Index dimensions, Interaction& interaction) {
  apply<Gravity>(gravity_options, request, interaction);
  apply<LennardJones>(atom_options, request, interaction);
  apply<Fluid>(fluid_options, request, interaction);
  if (request.method) {
    owner_of<Gravity>("method", interaction).method =
        static_cast<particles::Method>(std::ranges::find(methods, *request.method) - methods);
  }
  if (request.shifted) owner_of<LennardJones>("shifted", interaction).shifted = true;
  if (request.sigma && !request.cutoff)
    std::get<LennardJones>(interaction).cutoff *= *request.sigma;
  if (!request.gravity.empty())
    owner_of<Fluid>("gravity", interaction).gravity = acceleration_of(request.gravity, dimensions);

  const auto* fluid = std::get_if<Fluid>(&interaction);
  if (fluid != nullptr && (fluid->smoothing_length == 0 || fluid->sound_speed == 0)) {
    fail(Error::Kind::value,
         "a fluid needs --smoothing-length, about 1.3 times the spacing of its particles, and "
         "--sound-speed, ten times its fastest flow");
  }
}

Parameters options_of(const Interaction& interaction) {
  Parameters parameters;
  if (const auto* gravity = std::get_if<Gravity>(&interaction)) {
    parameters = list<Gravity>(gravity_options, *gravity);
    parameters.emplace_back("method", methods[std::to_underlying(gravity->method)]);
  } else if (const auto* atoms = std::get_if<LennardJones>(&interaction)) {
    parameters = list<LennardJones>(atom_options, *atoms);
    parameters.emplace_back("shifted", atoms->shifted ? "yes" : "no");
  } else if (const auto* fluid = std::get_if<Fluid>(&interaction)) {
    parameters = list<Fluid>(fluid_options, *fluid);
    parameters.emplace_back("gravity", fluid->gravity.empty()
                                           ? "0"
                                           : fmt::format("{}", fmt::join(fluid->gravity, ",")));
  }
  return parameters;
}

}  // namespace abreast::cli
