#pragma once

#include "particles/division.h"
#include "particles/kernels/images.h"

namespace abreast::detail {

/// Gives each member ghosts: copies of all particles within reach of its slab, and their periodic
/// images. No pair then needs a nearest image, however few cells the box has.
class Halo {
 public:
  Halo(const kernels::Periods& periods, double reach) : periods_(periods), reach_(reach) {}

  /// Moves a shard's particles into the box.
  void wrap(const Worker& worker, const Shard& shard) const;
  /// Picks the ghosts anew, once the particles are in the box and in their slabs, and fills them.
  void choose(const Worker& worker, Shard& shard, const Division& division);
  /// Brings the ghosts up to date.
  void fill(const Worker& worker, Shard& shard) const;

 private:
  struct Parcel {
    Block images;
    Index count = 0;
  };

  void pack(const Worker& worker, const Shard& shard, const Shard::Column& column, Place to) const;

  kernels::Periods periods_;
  double reach_;
  std::vector<Parcel> parcels_;  ///< for each member
};

}  // namespace abreast::detail
