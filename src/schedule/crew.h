#pragma once

#include <cstddef>

#include "support/function_ref.h"

namespace abreast::detail {

/// Calls `job` for 0 to `count - 1`, all at the same time, each on a thread of its own, so that
/// the calls may wait for each other. The caller's thread takes 0. `job` must not throw.
void run_side_by_side(std::size_t count, FunctionRef<void(std::size_t)> job);

}  // namespace abreast::detail
