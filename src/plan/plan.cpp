#include "plan/plan.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "plan/batching.h"
#include "plan/fusion.h"
#include "plan/lowering.h"
#include "plan/pipeline.h"
#include "plan/refining.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

void lower_and_batch(const Fusion& fusion, std::span<const Node> nodes, const DeviceList& devices,
                     bool batching, Plan& plan) {
  std::vector<PlannedStep>& steps = plan.steps;
  Index least_capacity = host_memory().capacity();
  for (const ListedDevice& listed : devices.devices()) {
    least_capacity = std::min(least_capacity, listed.device->memory().capacity());
  }
  Batch batch(least_capacity / 4);
  NodeId first_root = 0;  // of the group that began the last step
  for (const Group& group : std::views::reverse(fusion.groups())) {
    const std::size_t before = steps.size();
    lower(group, nodes, devices, plan);
    if (before > 0) {
      if (batching && steps.size() == before + 1 && group.independent_from <= first_root &&
          batch.try_to_add(steps[before - 1], steps.back())) {
        steps.pop_back();
        continue;
      }
      batch.close(steps[before - 1]);
    }
    first_root = group.root();
  }
  if (!steps.empty()) batch.close(steps.back());
}

void mark_last_uses(const Fusion& fusion, std::vector<PlannedStep>& steps,
                    std::pmr::memory_resource& arena) {
  std::pmr::unordered_map<const Storage*, const Step*> last_step(&arena);
  for (Step& step : std::views::reverse(steps)) {
    for (Use& use : step.uses) {
      if (use.storage == nullptr || !fusion.is_private(use.storage)) continue;
      use.last = last_step.try_emplace(use.storage, &step).first->second == &step;
    }
  }
}

}  // namespace

Plan make_plan(std::span<const Node> nodes, const DeviceList& devices) {
  std::array<std::byte, 8192> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  // Which calls meet in one plan can depend on other threads, and batch sizes can change last bits.
  const bool may_regroup = !settings().repeatable;

  const Fusion fusion(nodes, arena);
  Plan plan;
  plan.steps.reserve(fusion.groups().size());
  lower_and_batch(fusion, nodes, devices, may_regroup, plan);
  mark_last_uses(fusion, plan.steps, arena);
  if (may_regroup) join_pipelines(plan.steps);
  for (Step& step : plan.steps) refine_rows(step, devices);
  return plan;
}

}  // namespace abreast::detail
