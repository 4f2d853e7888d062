#pragma once

#include <cstdint>

#include "support/units.h"

namespace abreast::detail {

/// Work that only the first run of a step should need: compiling and loading kernels, and making
/// the plans and handles of libraries.
struct Preparation {
  double seconds = 0;
  std::int64_t compiles = 0;  ///< of kernels that were in no cache

  /// All that this thread has done.
  static Preparation& so_far();

  Preparation operator-(const Preparation& earlier) const {
    return {seconds - earlier.seconds, compiles - earlier.compiles};
  }
  Preparation& operator+=(const Preparation& more) {
    seconds += more.seconds;
    compiles += more.compiles;
    return *this;
  }
};

/// Its life counts as preparation, once however many overlap.
class Preparing {
 public:
  Preparing() = default;
  Preparing(const Preparing&) = delete;
  Preparing& operator=(const Preparing&) = delete;
  ~Preparing() { Preparation::so_far().seconds = before_ + watch_.seconds(); }

 private:
  double before_ = Preparation::so_far().seconds;
  Stopwatch watch_;
};

}  // namespace abreast::detail
