#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "input.h"

namespace abreast::cli {

/// Names and values, as the command line would give them.
using Parameters = std::vector<std::pair<std::string, std::string>>;

/// What is simulated.
struct Problem {
  /// Its box starts at 0, its floats have one dtype, and it has identifiers.
  particles::State state;
  Labels labels;
  particles::Interaction interaction;
  std::optional<double> dt;
  std::optional<double> usual_end;  ///< the time, for a request that names no end
  std::string source;               ///< the name of a built-in start, or a digest of what was read
  std::vector<std::string> notes;
};

/// Reads the input, and settles what the request leaves open. That comes out the same on any
/// devices.
Problem set_up(const ParticlesRequest& request);

/// All that tells it from other problems with the same source.
Parameters parameters_of(const Problem& problem);

}  // namespace abreast::cli
