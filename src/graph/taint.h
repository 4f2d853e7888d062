#pragma once

#include <span>
#include <vector>

#include "graph/tracked_storage.h"
#include "plan/node.h"

namespace abreast::detail {

using Failures = std::vector<std::shared_ptr<Failure>>;

/// For each node, the failure that has left some of its inputs unwritten, directly or by way of
/// other nodes; or null. `own` has those of the nodes that could not run, or is empty.
///
/// Such a node must not run: it might take what it finds for an index.
Failures find_taint(std::span<const Node> nodes, const Failures& own);

}  // namespace abreast::detail
