#pragma once

#include <span>

#include "plan/fusion.h"
#include "plan/plan.h"

namespace abreast::detail {

/// Adds the steps of a group to a plan: one, or several for a long reduction.
void lower(const Group& group, std::span<const Node> nodes, const DeviceList& devices, Plan& plan);

}  // namespace abreast::detail
