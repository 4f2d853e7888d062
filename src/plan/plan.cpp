#include "plan/plan.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "plan/batching.h"
#include "plan/fusion.h"
#include "plan/joining.h"
#include "plan/lowering.h"
#include "plan/refining.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

void mark_last_uses(const StorageNumbers& storages, std::vector<PlannedStep>& steps) {
  std::vector<const Step*> last_step(storages.size());
  for (Step& step : std::views::reverse(steps)) {
    const auto dies_here = [&](const Storage* storage, const Use& use) {
      const std::optional<std::size_t> number = storages.find(storage);
      // The plan's own temporaries are read once.
      if (!number) return use.reads();
      if (last_step[*number] == nullptr) last_step[*number] = &step;
      return storages.is_private(*number) && last_step[*number] == &step;
    };
    for (Use& use : step.uses) {
      if (use.storage == nullptr) continue;
      if (use.storage->is_contiguous()) {
        use.last = dies_here(use.storage, use);
        continue;
      }
      use.last = false;
      for (Bundle::Member& member : static_cast<Bundle*>(use.storage)->members()) {
        use.last |= member.dead = dies_here(member.storage, use);
      }
    }
  }
}

Plan lowered(const Fusion& fusion, std::span<const Node> nodes, const DeviceList& devices) {
  Plan plan;
  plan.steps.reserve(fusion.groups().size());
  for (const Group& group : std::views::reverse(fusion.groups()))
    lower(group, nodes, devices, plan);
  mark_last_uses(fusion.storages(), plan.steps);
  for (PlannedStep& step : plan.steps) {
    for (const Use& use : step.uses) {
      if (fusion.roaming().includes(use.storage))
        (use.writes() ? step.writes_roaming : step.reads_roaming) = true;
    }
  }
  return plan;
}

/// Returns false if many of the steps that were joined for the sake of a batch have found none.
bool regroup(Plan& plan, const Fusion& fusion, const DeviceList& devices, bool expect_batches) {
  const auto count_waiting = [&] {
    return std::ranges::count_if(plan.steps, &PlannedStep::needs_batch);
  };
  join_close_steps(plan.steps, devices, expect_batches);
  const auto hoping = count_waiting();
  if (form_batches(plan, fusion, devices)) mark_last_uses(fusion.storages(), plan.steps);
  return 4 * count_waiting() <= hoping;
}

}  // namespace

Plan make_plan(std::span<const Node> nodes, const DeviceList& devices) {
  std::size_t ports = 0;
  for (const Node& node : nodes) ports += node.ports.size();
  StorageNumbers storages;
  storages.reset(ports);
  for (const Node& node : nodes) {
    for (const Port& port : node.ports) {
      if (port.view.storage) storages.count_reference(port.view.storage);
    }
  }
  return make_plan(nodes, storages, Roaming(), devices);
}

Plan make_plan(std::span<const Node> nodes, const StorageNumbers& storages, const Roaming& roaming,
               const DeviceList& devices) {
  std::array<std::byte, 8192> room;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  const Fusion fusion(nodes, storages, roaming, arena);
  Plan plan = lowered(fusion, nodes, devices);
  // Which calls meet in one plan can depend on other threads, and batch sizes can change last bits.
  if (!settings().repeatable && plan.steps.size() > 1) {
    if (!regroup(plan, fusion, devices, /*expect_batches=*/true)) {
      plan = lowered(fusion, nodes, devices);
      regroup(plan, fusion, devices, /*expect_batches=*/false);
    }
    join_pipelines(plan.steps, devices);
  }
  for (Step& step : plan.steps) refine_rows(step, devices);
  return plan;
}

}  // namespace abreast::detail
