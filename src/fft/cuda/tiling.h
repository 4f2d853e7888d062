#pragma once

#include <optional>

#include "fft/transform.h"

namespace abreast::detail {

/// How the threads of a GPU share the lines of a complex transform; see passes.h.
struct Tiling {
  struct Axis {
    /// The first is also the number of elements that a thread holds.
    SmallVector<int, 4> radices;
    int lines = 0;  ///< of a tile
  };

  /// What a launch is short of.
  enum class Aim : std::uint8_t {
    bandwidth,  ///< few trades between threads, which each hold much
    registers,  ///< the riders need many, or are long to compile for each element
    latency,    ///< there is too little work to fill the card
  };

  /// A quick test that all lengths pass for which there is a tiling.
  static bool serves(const Transform::Form& form);
  /// Empty for lengths that are left to cuFFT.
  static std::optional<Tiling> of(const Transform::Form& form, Aim aim, int transforms);

  SmallVector<Axis, Transform::most_axes> axes;
  int threads = 0;
  int blocks_on_multiprocessor = 1;
  int shared_bytes = 0;
};

}  // namespace abreast::detail
