#include "schedule/step.h"

#include <bit>
#include <cmath>

namespace abreast::detail {
namespace {

int magnitude(Index count) { return 64 - std::countl_zero(static_cast<std::uint64_t>(count)); }

}  // namespace

std::uint64_t Step::find_form() const {
  Fingerprint form;
  task->identify(form);
  form.add(magnitude(rows), std::ilogb(cost.amount()));
  for (const Use& use : uses) {
    const Layout& layout = use.layout;
    form.add(static_cast<int>(layout.dtype) << 16 | magnitude(layout.shape.back()) << 8 |
             magnitude(std::abs(layout.strides.back())));
  }
  return form.value();
}

}  // namespace abreast::detail
