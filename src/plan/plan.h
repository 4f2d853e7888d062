#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "plan/node.h"
#include "plan/roaming.h"
#include "plan/storage_numbers.h"
#include "schedule/bundle.h"
#include "schedule/device_list.h"
#include "support/units.h"

namespace abreast::detail {

using NodeId = std::uint32_t;

struct PlannedStep : Step {
  SmallVector<NodeId, 6> nodes;  ///< those whose results are lost if the step fails
  bool continues_last = false;   ///< it finishes a node that the step before has begun
  bool needs_batch = false;  ///< it has given up rows that the devices want, to be a batch's member
  bool reads_roaming = false;
  bool writes_roaming = false;
};

/// A larger step gains nothing from a batch, and splits more finely on its own.
inline constexpr double most_member_bytes = 32 * MiB;

struct Plan {
  std::vector<PlannedStep> steps;  ///< to be run in this order
  std::vector<std::unique_ptr<Storage>> temporaries;
  std::vector<std::unique_ptr<Bundle>> bundles;
};

/// Cuts recorded calls into steps that have the same effect. A storage that only these nodes refer
/// to is dead afterwards, and may never get any memory. The nodes must outlive the plan.
Plan make_plan(std::span<const Node> nodes, const DeviceList& devices);
/// The same, where the references of the nodes have been counted already. The plan also holds
/// if the offsets of its uses of `roaming` storages are changed.
Plan make_plan(std::span<const Node> nodes, const StorageNumbers& storages, const Roaming& roaming,
               const DeviceList& devices);

}  // namespace abreast::detail
