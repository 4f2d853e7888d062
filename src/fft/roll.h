#pragma once

#include <utility>

#include "devices/task.h"

namespace abreast::detail {

/// Copies the first argument to the second, moved round along their last axes. Unlike the copies
/// of blocks that `roll` records, it can ride on a transform.
class Roll final : public Task {
 public:
  /// Each is at least 0 and less than its extent.
  explicit Roll(Shape shifts) : shifts_(std::move(shifts)) {}

  /// Along the axis that has so many after it.
  Index shift(std::size_t later_axes) const {
    return later_axes < shifts_.size() ? shifts_[shifts_.size() - 1 - later_axes] : 0;
  }
  std::size_t rank() const { return shifts_.size(); }

  std::string name() const override { return "fftshift"; }
  void run(const Launch& launch) const override;
  bool batches_with(const Task& other) const override;
  bool try_to_run_together(const Launch& first, const Members& members) const override;
  Merging merging() const override { return Merging::rides; }
  bool runs_well_in_chunks() const override { return true; }

 private:
  Shape shifts_;
};

}  // namespace abreast::detail
