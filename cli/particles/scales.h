#pragma once

#include <array>
#include <optional>

#include "abreast/particles.h"

// Lengths and times that suit the particles of a file. They are worked out on the host, from a
// sample, so that they are the same on any devices.
namespace abreast::cli {

/// 0 for so few particles that they must be bodies, and not samples of a smooth distribution.
double usual_softening(const particles::State& state);

/// None for a fluid, which finds its own.
std::optional<double> usual_dt(const particles::State& state,
                               const particles::Interaction& interaction);

struct Ball {
  std::array<double, 3> centre = {};
  double radius = 0;
};

/// About the centre of mass, with that part of the particles in it.
Ball ball_around(const particles::State& state, double part);

}  // namespace abreast::cli
