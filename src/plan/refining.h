#pragma once

#include "plan/plan.h"

namespace abreast::detail {

/// Makes one axis of the first two of each use, if all step through them evenly.
bool try_to_merge_leading_axes(Step& step);

/// Gives a step more rows, where it has too few for its size on these devices and can have more.
void refine_rows(Step& step, const DeviceList& devices);

}  // namespace abreast::detail
