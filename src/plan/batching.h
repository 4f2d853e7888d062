#pragma once

#include "plan/plan.h"

namespace abreast::detail {

/// Steps of one form, whose arrays lie evenly spaced in the same storages, as one step with a row
/// for each. That is what a loop over `x[i]` records.
class Batch {
 public:
  /// A batch is cut only between members, so it takes none that spans more than `most_bytes`.
  explicit Batch(Index most_bytes) : most_bytes_(most_bytes) {}

  /// Takes in `step` if it continues what `first` began. None of them may depend on another.
  bool try_to_add(PlannedStep& first, const PlannedStep& step);

  /// Gives `first` the work of all members, and starts afresh.
  void close(PlannedStep& first);

 private:
  Index most_bytes_;
  Index members_ = 1;
  SmallVector<Index, 6> spacing_;
};

}  // namespace abreast::detail
