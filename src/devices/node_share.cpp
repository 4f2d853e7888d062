#include "devices/node_share.h"

#include <algorithm>

#include "support/range.h"

namespace abreast::detail {
namespace {

/// For a rank that may use `own` of `all` things, if each of the others may use as many.
int ranks_with_the_same(const Launcher& launcher, int own, int all) {
  return static_cast<int>(divide_up(Index{launcher.local_size} * own, std::max(own, all)));
}

}  // namespace

int threads_of_rank(const Launcher& launcher, int allowed, int quota) {
  return std::max(std::min(allowed / ranks_with_the_same(launcher, allowed, launcher.cores),
                           quota / launcher.local_size),
                  1);
}

CardDeal cards_of_rank(const Launcher& launcher, int visible) {
  if (visible == 0) return {};
  const int ranks = launcher.local_size;
  const int all =
      launcher.gpus > 0 ? launcher.gpus : visible * (launcher.has_dealt_gpus ? ranks : 1);
  if (all <= visible && ranks > visible) {
    const int card = launcher.local_rank % visible;
    return {{card}, static_cast<int>(divide_up(ranks - card, visible))};
  }
  CardDeal deal = {{}, all > visible ? ranks_with_the_same(launcher, visible, all) : 1};
  for (int card = 0; card < visible; ++card) {
    if (all > visible || card % ranks == launcher.local_rank) deal.ordinals.push_back(card);
  }
  return deal;
}

}  // namespace abreast::detail
