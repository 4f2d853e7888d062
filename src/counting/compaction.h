#pragma once

#include "devices/task.h"

namespace abreast::detail {

/// Lists the positions of a mask's true elements; its rows are those of the list. The arguments are
/// the dense mask and `int64[chunks + 1]`, which counts the true elements before each chunk, both
/// of which all rows need, and then the list.
class Compaction final : public Task {
 public:
  static constexpr Index chunk = 4096;

  std::string name() const override { return "nonzero"; }
  void run(const Launch& launch) const override;
};

extern Runners<Compaction> compaction_runners;

}  // namespace abreast::detail
