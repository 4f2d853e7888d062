#pragma once

#include <memory>

#include "particles/shard.h"
#include "particles/workforce.h"

namespace abreast::detail {

/// Cuts space into a slab for each member, so that all need the same time. Each member has its own
/// copy, and all come to the same cuts.
class Division {
 public:
  explicit Division(Quotas quotas) : quotas_(std::move(quotas)) {}

  /// Runs the work whose time is to be balanced.
  void measure(const Worker& worker, FunctionRef<void()> work);

  /// Moves the cuts if that would pay, and the particles to their slabs.
  void migrate(const Worker& worker, Shard& shard);

  /// All within `reach` of a member's slab.
  kernels::Bounds around(Index member, double reach) const;

 private:
  struct Load {
    Index count;
    double seconds;  ///< 0 until it is known
  };
  struct Timing {
    std::unique_ptr<Moment> start;
    std::unique_ptr<Moment> end;
  };

  double typical_seconds() const;
  /// Returns whether the cuts should move.
  bool rebalance(const std::vector<Load>& loads);
  void cut(const Worker& worker, const Shard& shard);

  Quotas quotas_;
  int axis_ = 0;
  std::vector<double> cuts_;
  Index migrations_since_cut_ = 0;
  std::vector<Timing> timings_;  ///< the latest, since the cuts have moved
};

/// `count` quads from all over a column, in double precision.
std::vector<kernels::Quad<double>> sample_of(const Worker& worker, Place quads, Index rows,
                                             Index count);

}  // namespace abreast::detail
