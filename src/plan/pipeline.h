#pragma once

#include <vector>

#include "plan/plan.h"

namespace abreast::detail {

/// Joins neighbouring steps that hand on large dead arrays row by row, such as the three of
/// `abs(fft2(p * x))`. A few rows at a time then go through all of them, and the arrays between
/// them shrink to scratch space that stays in the cache. Dead arrays must be marked as `last`.
void join_pipelines(std::vector<PlannedStep>& steps);

}  // namespace abreast::detail
