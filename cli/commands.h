#pragma once

#include <optional>
#include <string>
#include <vector>

#include "particles/request.h"

namespace abreast::cli {

struct EvalRequest {
  std::string formula;
  std::vector<std::string> bindings;  ///< NAME=FILE.npy or NAME=NUMBER
  std::string output;                 ///< the result is printed if this is empty
  std::string devices;
  std::string trace;
  bool explain = false;
  bool time = false;
};

void eval(const EvalRequest& request);

struct BenchRequest {
  std::string devices;
  std::string html;
  std::optional<std::string> json;  ///< printed if the name is empty
  double longest = 0.3;
};

void benchmark(const BenchRequest& request);

void simulate_particles(const ParticlesRequest& request);

void show_devices(bool as_json);

/// As a device list. ABREAST_DEVICES comes first.
std::string all_usable_devices();

/// Computes diffraction patterns on every usable device, checks them, and shows who did what.
void demonstrate();

}  // namespace abreast::cli
