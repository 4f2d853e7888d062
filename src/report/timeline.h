#pragma once

#include "abreast/explain.h"
#include "report/tally.h"

namespace abreast::detail {

/// In the order of their starts.
std::vector<Activity> timeline_of(const Tally& tally);

}  // namespace abreast::detail
