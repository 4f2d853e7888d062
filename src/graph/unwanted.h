#pragma once

#include <vector>

#include "plan/node.h"

namespace abreast::detail {

/// Removes the nodes whose results nothing can ever read.
void drop_unwanted(std::vector<Node>& nodes);

}  // namespace abreast::detail
