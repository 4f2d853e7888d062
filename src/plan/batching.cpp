#include "plan/batching.h"

#include "support/units.h"

namespace abreast::detail {

bool Batch::try_to_add(PlannedStep& first, const PlannedStep& step) {
  // A large step gains nothing, and splits more finely on its own.
  if (step.rows > 1 && step.cost.bytes > 32 * MiB) return false;
  if (step.uses.size() != first.uses.size() || !first.task->batches_with(*step.task)) return false;
  SmallVector<Index, 6> spacing;
  Index span = 0;
  for (std::size_t i = 0; i < step.uses.size(); ++i) {
    const Use& a = first.uses[i];
    const Use& b = step.uses[i];
    if (a.storage != b.storage || a.layout.dtype != b.layout.dtype ||
        a.layout.shape != b.layout.shape || a.layout.strides != b.layout.strides) {
      return false;
    }
    if (b.storage != nullptr && b.layout.strides[0] != 0) span += byte_range(b.layout).size();
    const Index distance = b.layout.offset - a.layout.offset;
    spacing.push_back(members_ == 1 ? distance : spacing_[i]);
    if (distance != spacing.back() * members_) return false;
  }
  if (step.rows > 1 && span > most_bytes_) return false;
  spacing_ = spacing;
  ++members_;
  first.cost += step.cost;
  for (const NodeId node : step.nodes) first.nodes.push_back(node);
  return true;
}

void Batch::close(PlannedStep& first) {
  if (members_ == 1) return;
  for (std::size_t i = 0; i < first.uses.size(); ++i) {
    Use& use = first.uses[i];
    prepend_axis(use.layout, members_, spacing_[i]);
    use.step_row = use.own_row = 1;
  }
  first.rows = members_;
  members_ = 1;
}

}  // namespace abreast::detail
