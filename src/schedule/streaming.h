#pragma once

#include <span>

#include "schedule/step.h"
#include "support/preparation.h"

namespace abreast::detail {

struct StreamProgress {
  RangeSet rows_done;
  /// Whether it has failed while results were landing, so that some rows are neither old nor new.
  bool is_torn = false;
  Index bytes_moved = 0;
  Preparation preparation;
};

/// Runs a share a few rows at a time, on several threads, so that some rows are computed while
/// others are copied in and out. An argument that is nowhere passes through from the host, where
/// its bytes must be up to date, and where its results land. `progress` holds also if it throws.
void stream(const Step& step, const Share& share, std::span<const Argument> arguments,
            StreamProgress& progress);

}  // namespace abreast::detail
