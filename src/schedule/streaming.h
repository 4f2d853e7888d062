#pragma once

#include <span>

#include "schedule/step.h"

namespace abreast::detail {

struct Traffic {
  Index bytes_in = 0;
  Index bytes_out = 0;
  std::int64_t compiles = 0;
};

/// Runs a share a few rows at a time, on several threads, so that some rows are computed while
/// others are copied in and out. An argument that is nowhere passes through from the host, where
/// its bytes must be up to date, and where its results land.
Traffic stream(const Step& step, const Share& share, std::span<const Argument> arguments);

}  // namespace abreast::detail
