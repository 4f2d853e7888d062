#pragma once

#include "plan/fusion.h"
#include "plan/plan.h"

namespace abreast::detail {

/// Makes one step, with a row for each, of the steps of one form that do not depend on each other.
/// That is what a loop records. A member runs in the place of the first, so the body of the loop
/// may have other steps too. Returns whether there were any.
bool form_batches(Plan& plan, const Fusion& fusion, const DeviceList& devices);

}  // namespace abreast::detail
