#include "counting/compaction.h"

#include <algorithm>
#include <array>

namespace abreast::detail {
namespace {

void run_on_cpu(const Compaction& /*task*/, const Launch& launch) {
  const auto* mask = pointer_to<bool>(launch.arguments[0].address());
  const Index* before = pointer_to<Index>(launch.arguments[1].address());
  auto* list = pointer_to<Index>(launch.arguments[2].address());
  const Range all = {0, launch.arguments[0].layout->shape[1]};
  const Index chunks = divide_up(all.size(), Compaction::chunk);

  const Range own = {std::upper_bound(before, before + chunks, launch.rows.begin) - before - 1,
                     std::lower_bound(before, before + chunks, launch.rows.end) - before};
  for_each_piece(launch.device, own, 16, [&](Range piece) {
    std::array<Index, Compaction::chunk> found;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (Index chunk = piece.begin; chunk < piece.end; ++chunk) {
      const Range rows = launch.rows.intersection({before[chunk], before[chunk + 1]});
      if (rows.empty()) continue;
      // Writing every position, and keeping some, spares a branch that nothing can predict.
      const Range part = all.piece(chunk, Compaction::chunk);
      for (Index i = part.begin, count = 0; i < part.end; count += mask[i++] ? 1 : 0)
        found[count] = i;
      std::copy_n(found.data() + rows.begin - before[chunk], rows.size(), list + rows.begin);
    }
  });
}

}  // namespace

constinit Runners<Compaction> compaction_runners(run_on_cpu);

void Compaction::run(const Launch& launch) const { compaction_runners(*this, launch); }

}  // namespace abreast::detail
