#pragma once

#include "abreast/explain.h"
#include "report/tally.h"

namespace abreast::detail {

/// Those that put a quarter of the time or more at stake, the weightiest first.
std::vector<Finding> findings_of(const Tally& tally);

}  // namespace abreast::detail
