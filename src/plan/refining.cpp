#include "plan/refining.h"

#include <algorithm>

#include "support/units.h"

namespace abreast::detail {

bool try_to_merge_leading_axes(Step& step) {
  for (const Use& use : step.uses) {
    const Layout& layout = use.layout;
    if (layout.rank() < 2 ||
        (layout.shape[0] > 1 && layout.strides[0] != layout.shape[1] * layout.strides[1]))
      return false;
  }
  for (Use& use : step.uses) {
    use.layout.shape[1] *= use.layout.shape[0];
    use.layout.shape.erase(0);
    use.layout.strides.erase(0);
  }
  return true;
}

void refine_rows(Step& step, const DeviceList& devices) {
  const Index wanted = devices.rows_wanted(step.cost.bytes);
  if (step.rows >= wanted) return;
  if (auto slabs = step.rows == 1 ? step.task->by_slabs() : nullptr) {
    step.task = std::move(slabs);
    // The array goes from slabs to columns and back.
    step.cost.exchanged_bytes = step.cost.bytes;
    try_to_merge_leading_axes(step);
    step.rows = step.uses.back().layout.shape[0];
  }
  const auto* kernel = dynamic_cast<const Kernel*>(step.task.get());
  const bool is_map = kernel != nullptr && kernel->is_map();
  while (step.rows < wanted && step.cost.bytes > static_cast<double>(step.rows * 256 * KiB) &&
         is_map && try_to_merge_leading_axes(step)) {
    step.rows = step.uses.back().layout.shape[0];
  }
}

}  // namespace abreast::detail
