#pragma once

#include "particles/division.h"
#include "particles/kernels/multipoles.h"
#include "particles/law.h"

namespace abreast::detail {

/// An octree over one member's particles, built on its device.
class Tree {
 public:
  /// `bounds` are those of the positions.
  Tree(const Worker& worker, const Shard& shard, const kernels::Bounds& bounds,
       const kernels::Units& units);

  /// The shard's row of each body.
  Block take_order() && { return std::move(order_); }
  Side bodies() const { return {bodies_.start(), {}, count_}; }

  /// The sums of `GravityLaw` for each body, from the trees of all members. See `MakeNodes`.
  Block walk(Worker& worker, const Law& law, double error, double angle, bool measures,
             Division& division) const;

 private:
  /// What the other members' trees have for this one's bodies.
  struct Imports {
    Block nodes;
    Block bodies;
    std::vector<TreeView> views;
  };

  /// For each third of a cube's levels that is needed.
  using Keys = std::array<Block, 3>;

  Keys sort(const Worker& worker, const Shard& shard, const kernels::Cube& cube);
  void branch_out(const Worker& worker, const Keys& keys);
  void find_groups(const Worker& worker);
  Imports trade(const Worker& worker, const Block& nodes) const;

  Index node_count() const { return level_starts_.back(); }
  int levels() const { return static_cast<int>(level_starts_.size()) - 1; }

  Index count_;
  kernels::Bounds bounds_;  ///< of the bodies
  Block order_;
  Block bodies_;
  std::vector<Index> level_starts_ = {0};
  Block branches_;
  Block moments_;
  Block groups_;
  Index group_count_ = 0;
};

}  // namespace abreast::detail
