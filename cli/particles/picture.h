#pragma once

#include <array>
#include <filesystem>

#include "problem.h"

namespace abreast::cli {

/// Draws the states of a problem, all in the view that suits its start.
class Camera {
 public:
  explicit Camera(const Problem& problem);

  /// As PNG, whole or not at all.
  void write(const std::filesystem::path& path, const particles::State& state) const;

 private:
  /// For each particle: the pixels from the left and from the top.
  Array project(const Array& position) const;

  std::array<Index, 2> axes_ = {0, 1};  ///< to the right, and upward
  std::array<double, 2> centre_ = {};
  std::array<int, 2> pixels_ = {};
  double scale_ = 1;        ///< pixels for a unit of length
  double disc_radius_ = 0;  ///< in pixels; 0 shows the density instead of each particle
  double fastest_ = 0;      ///< the speed with the brightest colour; 0 to find it in each state
  std::optional<Array> wall_;
};

}  // namespace abreast::cli
