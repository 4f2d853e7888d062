#include "plan/batching.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "devices/batch.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// How many batches are still looked at for a new step.
constexpr std::size_t most_open_batches = 32;

struct Limits {
  Limits(const DeviceList& devices, const StorageNumbers& numbers)
      : member_bytes(devices.least_capacity() / 4),
        apart_bytes(devices.least_capacity() / 8),
        dying_bytes(devices.is_host_alone() ? 4 * MiB : 64 * MiB),
        storages(numbers) {}

  /// A batch is cut only between members.
  Index member_bytes;
  /// Of arrays that lie apart, which cannot be streamed.
  Index apart_bytes;
  /// Of results that the program does not keep. One by one, they would all take the same memory.
  Index dying_bytes;
  const StorageNumbers& storages;
};

/// What a member adds to a batch whose arrays lie apart.
struct Load {
  Index apart_bytes = 0;
  Index dying_bytes = 0;

  void add(const Use& use, const Limits& limits) {
    const Index bytes = byte_range(use.layout).size();
    apart_bytes += bytes;
    if (use.writes() && limits.storages.is_private(limits.storages.of(use.storage)))
      dying_bytes += bytes;
  }
};

bool can_be_member(const Step& step, const Limits& limits) {
  if (step.rows > 1 && step.cost.bytes > most_member_bytes) return false;
  Index span = 0;
  for (const Use& use : step.uses) {
    if (step.rows > 1 && use.storage != nullptr && use.layout.strides[0] != 0)
      span += byte_range(use.layout).size();
  }
  return span <= limits.member_bytes;
}

/// The scheduler sees that two uses overlap only if they get the same bundle, and that a member's
/// result is its own only if it has no gaps.
bool can_lie_apart(const Step& step, const Limits& limits) {
  for (const Use& use : step.uses) {
    if (use.storage == nullptr) continue;
    if (use.storage->bytes() > limits.member_bytes) return false;
    if (!use.writes()) continue;
    if (!is_dense(use.layout)) return false;
    for (const Use& other : step.uses) {
      const Range bytes = byte_range(other.layout);
      if (other.storage == use.storage && bytes != byte_range(use.layout) &&
          bytes.overlaps(byte_range(use.layout)))
        return false;
    }
  }
  return true;
}

/// The steps that will run as one.
class Gathering {
 public:
  Gathering(PlannedStep& first, bool is_open) : members_{&first}, is_open_(is_open) {}

  bool try_to_add(PlannedStep& step, const Limits& limits) {
    const PlannedStep& first = *members_[0];
    if (!is_open_ || step.uses.size() != first.uses.size() || step.rows != first.rows) return false;
    bool is_even = is_even_;
    Load load = load_;
    for (std::size_t i = 0; i < step.uses.size(); ++i) {
      const Use& a = first.uses[i];
      const Use& b = step.uses[i];
      if (a.access != b.access || a.layout.dtype != b.layout.dtype ||
          a.layout.shape != b.layout.shape || a.layout.strides != b.layout.strides ||
          (a.storage == nullptr) != (b.storage == nullptr) ||
          (a.storage == nullptr && a.layout.offset != b.layout.offset)) {
        return false;
      }
      if (follows_evenly(b, i, members_.size())) continue;
      is_even = false;
      load.add(b, limits);
      if (members_.size() == 1) load.add(a, limits);
    }
    if (first.task != step.task && !first.task->has_form_of(*step.task)) return false;
    if (members_.size() == 1 &&
        !(first.task->has_form_of(*first.task) && can_be_member(first, limits)))
      return false;
    if (!is_even) {
      // A long even run is better off as it is.
      if ((is_even_ && members_.size() > 2) || load.apart_bytes > limits.apart_bytes ||
          load.dying_bytes > limits.dying_bytes || !can_lie_apart(step, limits) ||
          (is_even_ && !can_lie_apart(first, limits))) {
        return false;
      }
    }
    is_even_ = is_even;
    load_ = load;
    members_.push_back(&step);
    return true;
  }

  /// Gives the first member the work of all.
  PlannedStep& close(Plan& plan) {
    PlannedStep& first = *members_[0];
    if (members_.size() == 1) return first;
    const bool is_one_task = is_even_ && std::ranges::all_of(members_, [&](const Step* member) {
                               return first.task->batches_with(*member->task);
                             });
    if (!is_one_task) first.task = task_for_all();
    const std::size_t first_bundle = plan.bundles.size();
    for (std::size_t i = 0; i < first.uses.size(); ++i) widen_use(i, plan, first_bundle);
    for (const PlannedStep* member : std::views::drop(members_, 1)) {
      first.cost += member->cost;
      for (const NodeId node : member->nodes) first.nodes.push_back(node);
    }
    first.rows = std::ssize(members_);
    first.needs_batch = false;
    return first;
  }

 private:
  Index spacing(std::size_t use) const {
    return members_[1]->uses[use].layout.offset - members_[0]->uses[use].layout.offset;
  }

  bool follows_evenly(const Use& next, std::size_t use, std::size_t position) const {
    const Use& first = members_[0]->uses[use];
    return next.storage == first.storage &&
           (position < 2 || next.layout.offset - first.layout.offset ==
                                spacing(use) * static_cast<Index>(position));
  }

  std::shared_ptr<const Task> task_for_all() const {
    std::vector<std::shared_ptr<const Task>> tasks;
    tasks.reserve(members_.size());
    for (const Step* member : members_) tasks.push_back(member->task);
    std::vector<Layout> layouts;
    for (const Use& use : members_[0]->uses) layouts.push_back(use.layout);
    return std::make_shared<Batch>(std::move(tasks), std::move(layouts), members_[0]->rows);
  }

  void widen_use(std::size_t i, Plan& plan, std::size_t first_bundle) const {
    Use& use = members_[0]->uses[i];
    use.step_row = use.own_row = 1;
    const auto count = std::ssize(members_);
    Index even = 1;
    while (even < count && follows_evenly(members_[even]->uses[i], i, even)) ++even;
    if (even == count) return prepend_axis(use.layout, count, spacing(i));

    const Range bytes = byte_range(use.layout);
    const Index size = itemsize(use.layout.dtype);
    const Index offset = use.layout.offset - bytes.begin / size;
    std::vector<Bundle::Member> parts;
    parts.reserve(count);
    for (const Step* member : members_) {
      parts.push_back({member->uses[i].storage, (member->uses[i].layout.offset - offset) * size});
    }
    auto same =
        std::find_if(plan.bundles.begin() + static_cast<Index>(first_bundle), plan.bundles.end(),
                     [&](const auto& bundle) {
                       return bundle->bytes() == count * bytes.size() && bundle->members() == parts;
                     });
    if (same == plan.bundles.end())
      same = plan.bundles.insert(same, std::make_unique<Bundle>(std::move(parts), bytes.size()));
    use.storage = same->get();
    use.layout.offset = offset;
    prepend_axis(use.layout, count, bytes.size() / size);
  }

  SmallVector<PlannedStep*, 2> members_;
  bool is_open_;
  /// Whether the arrays lie evenly spaced in the same storages, as those of `x[i]` do.
  bool is_even_ = true;
  Load load_;
};

}  // namespace

bool form_batches(Plan& plan, const Fusion& fusion, const DeviceList& devices) {
  std::vector<PlannedStep>& steps = plan.steps;
  if (steps.size() < 2) return false;
  const Limits limits(devices, fusion.storages());
  std::vector<Gathering> batches;
  batches.reserve(steps.size());
  std::vector<std::size_t> first_batch_after(fusion.node_count(), 0);
  std::size_t first_open = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    PlannedStep& step = steps[i];
    std::size_t earliest =
        std::max(first_open, batches.size() - std::min(batches.size(), most_open_batches));
    for (const NodeId node : step.nodes) {
      for (const NodeId needed : fusion.needs(node))
        earliest = std::max(earliest, first_batch_after[needed]);
    }
    // The steps of a long reduction, and those whose offsets will change, stay as they are, and
    // nothing passes foreign code, which may keep state.
    const bool stays = step.continues_last || step.reads_roaming || step.writes_roaming ||
                       step.task->is_foreign() ||
                       (i + 1 < steps.size() && steps[i + 1].continues_last);
    std::size_t place = stays ? batches.size() : earliest;
    while (place < batches.size() && !batches[place].try_to_add(step, limits)) ++place;
    if (place == batches.size()) batches.emplace_back(step, !stays);
    if (step.task->is_foreign()) first_open = batches.size();
    for (const NodeId node : step.nodes) first_batch_after[node] = place + 1;
  }
  if (batches.size() == steps.size()) return false;

  std::vector<PlannedStep> closed;
  closed.reserve(batches.size());
  for (Gathering& batch : batches) closed.push_back(std::move(batch.close(plan)));
  steps = std::move(closed);
  return true;
}

}  // namespace abreast::detail
