#pragma once

#include <span>

#include "plan/node.h"

namespace abreast::detail {

/// How many nodes can run now without cutting through a statement of the program, whose temporaries
/// would then have to be stored. In a loop that is a whole number of turns, so that plans and
/// kernels repeat.
std::size_t find_seam(std::span<const Node> nodes);

}  // namespace abreast::detail
