#include "schedule/handover.h"

#include <algorithm>

namespace abreast::detail {

constexpr auto relaxed = std::memory_order_relaxed;

void pass_on_credit(const Step& step, float earned, bool moved, std::uint32_t era) {
  float ripe = 0;
  float all = 0;
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.reads()) continue;
    if (std::ranges::find(step.uses, use.storage, &Use::storage) != &use) continue;
    Hints& hints = use.storage->hints();
    const float own_ripe = moved ? 0 : hints.credit(era);
    const float own_all = moved ? 0 : std::min(hints.all_credit() + earned, 1.0F);
    hints.set_credit(own_ripe, own_all, era);
    ripe = std::max(ripe, own_ripe);
    all = std::max(all, own_all);
  }
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.writes()) continue;
    Hints& hints = use.storage->hints();
    if (all > hints.all_credit()) hints.set_credit(ripe, all, era);
  }
}

void sign_results(const Step& step, std::uint64_t form, bool ends_plan) {
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.writes()) continue;
    use.storage->hints().maker.store(use.last ? 0 : form, relaxed);
    use.storage->hints().maker_asks.store(ends_plan && !use.last, relaxed);
  }
}

void tell_makers(const Step& step, const Wish& wish) {
  for (const Use& use : step.uses) {
    if (use.storage == nullptr || !use.reads()) continue;
    Hints& hints = use.storage->hints();
    if (!hints.maker_asks.load(relaxed)) continue;
    hints.maker_asks.store(false, relaxed);
    if (wish.device != nullptr) Experience::note_wish(hints.maker.load(relaxed), wish);
  }
}

}  // namespace abreast::detail
