#pragma once

#include <span>

#include "schedule/step.h"

namespace abreast::detail {

/// Whether a step reads integer arrays, and in a sample of each, most neighbours are close in
/// value. It waits for the device.
bool has_orderly_indices(const Step& step, std::span<const Argument> arguments, Range rows);

}  // namespace abreast::detail
