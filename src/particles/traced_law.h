#pragma once

#include <string>

#include "devices/kernel.h"
#include "particles/law.h"

namespace abreast::detail {

/// A user's law as instructions. It loads the distance from slot 0, and then has a slot for each of
/// the fields that the two particles may have. Its results are the force and the energy.
struct TracedLaw {
  TracedLaw(const particles::PairLaw& law, std::size_t fields, DType dtype);

  Kernel kernel;
  bool has_fields;
  bool has_energy = false;
};

/// Defines the struct `Terms` of a `UserLaw`.
struct LawText {
  LawText(const TracedLaw& law, bool has_cutoff);

  std::string text;
  std::vector<double> constants;  ///< that follow the cutoff
  std::vector<Op> helpers;        ///< for `Lanes::apply`
};

/// On the CPU it is interpreted until it has done enough work to pay for compiling it.
Law law_of(TracedLaw traced, double cutoff);

}  // namespace abreast::detail
