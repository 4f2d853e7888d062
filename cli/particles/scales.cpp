#include "scales.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "input.h"

namespace abreast::cli {
namespace {

using particles::State;
using Vector = std::array<double, 3>;

constexpr Index most_bodies = 1000;
constexpr Index sample_size = 50'000;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Body {
  Vector position = {};
  Vector velocity = {};
  double mass = 0;
  double radius = 0;  ///< from the centre of mass
};

double distance(const Vector& a, const Vector& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

Array masses_of(const State& state) { return zeros({count_of(state)}) + state.mass; }

struct Sample {
  std::vector<Body> bodies;  ///< from the centre outward
  Vector centre = {};
  Vector drift = {};
  double mass = 0;

  double radius_with(double part) const {
    if (bodies.empty()) return 0;
    return bodies[static_cast<std::size_t>(part * static_cast<double>(bodies.size() - 1))].radius;
  }
};

/// Leaves out particles that are not finite, which the simulation will name.
std::vector<Body> pick_bodies(const State& state) {
  const Slice rows{.step = 1 + count_of(state) / sample_size};
  const std::size_t axes = dimensions_of(state);
  const auto pick = [&](const Array& x) {
    return distributed::replicate(x[rows]).to_vector<double>();
  };
  const std::vector<double> mass = pick(masses_of(state));
  const std::vector<double> position = pick(state.position);
  const std::vector<double> velocity =
      state.velocity ? pick(*state.velocity) : std::vector<double>(position.size());
  std::vector<Body> bodies;
  for (std::size_t i = 0; i < mass.size(); ++i) {
    Body body{.mass = mass[i]};
    std::copy_n(&position[axes * i], axes, body.position.begin());
    std::copy_n(&velocity[axes * i], axes, body.velocity.begin());
    if (std::isfinite(body.mass + distance(body.position, body.velocity))) bodies.push_back(body);
  }
  return bodies;
}

Sample sample_of(const State& state) {
  Sample sample{.bodies = pick_bodies(state)};
  for (const Body& body : sample.bodies) sample.mass += body.mass;
  for (const Body& body : sample.bodies) {
    const double weight = std::isnormal(sample.mass) ? body.mass / sample.mass : 0;
    for (int axis = 0; axis < 3; ++axis) {
      sample.centre[axis] += weight * body.position[axis];
      sample.drift[axis] += weight * body.velocity[axis];
    }
  }
  for (Body& body : sample.bodies) body.radius = distance(body.position, sample.centre);
  std::ranges::stable_sort(sample.bodies, {}, &Body::radius);
  return sample;
}

double half_mass_radius(const Sample& sample) {
  double within = 0;
  for (const Body& body : sample.bodies) {
    within += body.mass;
    if (within >= sample.mass / 2) return body.radius;
  }
  return 0;
}

/// The rule of `plummer_sphere`, whose half-mass radius is 1.3 of its scale.
double resolution(double radius, const State& state) {
  return radius / 1.3 * std::pow(static_cast<double>(count_of(state)), -0.26);
}

/// A hundredth of the shortest time in which any two bodies fall together or pass each other.
double step_for_bodies(const std::vector<Body>& bodies, const particles::Gravity& gravity) {
  double shortest = infinity;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    for (const Body& other : std::span(bodies).first(i)) {
      const double r = std::hypot(distance(bodies[i].position, other.position), gravity.softening);
      const double pull = gravity.constant * (bodies[i].mass + other.mass);
      if (r == 0 || pull <= 0) continue;
      shortest = std::min({shortest, std::sqrt(r * r * r / pull),
                           r / distance(bodies[i].velocity, other.velocity)});
    }
  }
  return shortest / 100;
}

/// A typical particle takes four steps to cross the length that is resolved.
double step_for_many(const Sample& sample, const State& state, const particles::Gravity& gravity) {
  const double radius = sample.radius_with(0.5);
  double squares = 0;
  for (const Body& body : sample.bodies)
    squares += std::pow(distance(body.velocity, sample.drift), 2);
  const auto mass = sum(masses_of(state)).item<double>();
  const double speed = std::sqrt(std::max(squares / static_cast<double>(sample.bodies.size()),
                                          gravity.constant * mass / (2 * radius)));
  const double length = gravity.softening > 0 && half_mass_radius(sample) > radius / 100
                            ? gravity.softening
                            : resolution(radius, state);
  return length / speed / 4;
}

/// Down to 1, 2 or 5 times a power of ten. What is no positive number becomes `otherwise`.
double rounded(double value, double otherwise) {
  if (!std::isnormal(value) || value < 0) return otherwise;
  const std::string digits = fmt::format("{:.6e}", value);
  const char first = digits[0] >= '5' ? '5' : std::min(digits[0], '2');
  return std::stod(first + digits.substr(digits.find('e')));
}

}  // namespace

double usual_softening(const State& state) {
  if (count_of(state) <= most_bodies) return 0;
  // By mass, so that a star with many small bodies around it is hardly softened.
  return rounded(resolution(half_mass_radius(sample_of(state)), state), 0);
}

std::optional<double> usual_dt(const State& state, const particles::Interaction& interaction) {
  if (const auto* atoms = std::get_if<particles::LennardJones>(&interaction)) {
    const auto lightest = min(masses_of(state)).item<double>();
    return rounded(0.005 * atoms->sigma * std::sqrt(lightest / atoms->epsilon), 0.005);
  }
  if (const auto* gravity = std::get_if<particles::Gravity>(&interaction)) {
    const Sample sample = sample_of(state);
    return rounded(count_of(state) <= most_bodies ? step_for_bodies(sample.bodies, *gravity)
                                                  : step_for_many(sample, state, *gravity),
                   0.01);
  }
  return std::nullopt;
}

Ball ball_around(const State& state, double part) {
  const Sample sample = sample_of(state);
  return {sample.centre, sample.radius_with(part)};
}

}  // namespace abreast::cli
