#pragma once

#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "abreast/particles.h"
#include "io/text_reader.h"

namespace abreast::cli {

/// The three edge vectors of a periodic cell.
using Cell = std::array<std::array<double, 3>, 3>;

/// Refuses the current line of `file` unless the edges lie along the axes.
inline particles::Box box_of(const Cell& cell, const detail::TextReader& file) {
  // Programs that build a cell from its angles leave such remainders of cos(90 degrees).
  constexpr double rounding = 1e-12;
  particles::Box box;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto& edge = cell[axis];
    if (std::hypot(edge[(axis + 1) % 3], edge[(axis + 2) % 3]) > rounding * std::abs(edge[axis])) {
      file.refuse("the cell is triclinic, with the edge ({}); only orthogonal boxes are supported",
                  fmt::join(edge, ", "));
    }
    box.push_back(edge[axis]);
  }
  return box;
}

}  // namespace abreast::cli
