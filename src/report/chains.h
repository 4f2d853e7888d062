#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "schedule/step.h"

namespace abreast::detail {

/// Follows steps of which each reads what the one before has written, by marks on their results.
class Chains {
 public:
  /// The length of the longest chain that ends with this step, which itself counts as `weight`.
  std::int64_t extend(const Step& step, std::uint32_t weight) const {
    std::uint32_t length = 0;
    for (const Use& use : step.uses) {
      if (use.storage == nullptr || !use.reads()) continue;
      const Hints::Link& link = use.storage->hints().link;
      if (link.report.load(relaxed) != identity_) continue;
      // Steps on other parts of one array, as in `x[i] = f(x[i])`, make no chain.
      const Index distance = std::abs(link.offset.load(relaxed) - use.layout.offset);
      if (distance == 0 || distance < use.layout.size())
        length = std::max(length, link.length.load(relaxed));
    }
    length += weight;
    for (const Use& use : step.uses) {
      if (use.storage == nullptr || !use.writes()) continue;
      Hints::Link& link = use.storage->hints().link;
      link.report.store(identity_, relaxed);
      link.length.store(length, relaxed);
      link.offset.store(use.layout.offset, relaxed);
    }
    return length;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static inline std::atomic<std::uint32_t> count = 0;

  const std::uint32_t identity_ = ++count;
};

}  // namespace abreast::detail
