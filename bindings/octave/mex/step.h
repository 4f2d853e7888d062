#pragma once

#include <mex.h>

#include <vector>

#include "array.h"

namespace abreast::matlab {

/// Lives while the step of a simulation is being recorded.
class Step {
 public:
  explicit Step(abreast_moment* now);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step();

  /// Null outside a step.
  static Step* open();

  abreast_moment* moment() const { return now_; }

  /// Octave's `switch` takes any object that `==` gives it for false, without asking it. So all
  /// that shows such a `switch` is a result that is never used.
  void note_equality(const Array& result) { equalities_.push_back(result); }

  /// Throws if the step has done what cannot be recorded.
  void check() const;

 private:
  abreast_moment* now_;
  const mxArray* generators_;
  Step* outer_;
  std::vector<Array> equalities_;
};

/// For a simulation that is given none. It counts as a call of the generator of `abreast.rand`.
std::uint64_t next_seed();
Index current_stream();

}  // namespace abreast::matlab
