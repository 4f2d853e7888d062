#pragma once

#include <string>
#include <vector>

namespace abreast::cli {

struct EvalRequest {
  std::string formula;
  std::vector<std::string> bindings;  ///< NAME=FILE.npy or NAME=NUMBER
  std::string output;                 ///< the result is printed if this is empty
  std::string devices;
  bool explain = false;
};

void eval(const EvalRequest& request);

void show_devices(bool as_json);

/// Computes diffraction patterns on every usable device, checks them, and shows who did what.
void demonstrate();

}  // namespace abreast::cli
