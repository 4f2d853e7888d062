#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "abreast/shape.h"

namespace abreast::cli {

/// The arguments of `abreast particles`. Those that were not given are empty.
struct ParticlesRequest {
  std::string input;
  std::string format;
  std::vector<std::string> columns;
  std::optional<std::uint64_t> seed;
  std::optional<int> dimensions;
  std::string precision;
  std::optional<double> mass;
  std::vector<double> box;

  std::string force;
  std::optional<double> softening;
  std::optional<std::string> method;
  std::optional<double> tolerance;
  std::optional<double> constant;
  std::optional<double> cutoff;
  std::optional<double> epsilon;
  std::optional<double> sigma;
  bool shifted = false;
  std::optional<double> smoothing_length;
  std::optional<double> sound_speed;
  std::optional<double> rest_density;
  std::optional<double> viscosity;
  std::optional<double> diffusion;
  std::vector<double> gravity;

  std::optional<double> dt;
  std::optional<Index> steps;
  std::optional<double> until;
  std::optional<Index> every;
  std::optional<double> interval;
  std::optional<Index> checkpoint_every;

  std::string output;
  std::vector<std::string> write;
  std::string devices;
  bool explain = false;
};

}  // namespace abreast::cli
