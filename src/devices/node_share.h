#pragma once

#include <vector>

#include "support/launcher.h"

// How the ranks on one machine divide it. Each works out its own part.
namespace abreast::detail {

/// `allowed` cores are in its affinity mask, and its control group's quota is worth `quota`.
int threads_of_rank(const Launcher& launcher, int allowed, int quota);

struct CardDeal {
  std::vector<int> ordinals;
  int ranks_on_each = 1;
};

CardDeal cards_of_rank(const Launcher& launcher, int visible);

}  // namespace abreast::detail
