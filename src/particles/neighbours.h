#pragma once

#include "particles/kernels/cells.h"
#include "particles/shard.h"

namespace abreast::detail {

/// Puts particles that are near each other near each other in memory.
void sort_by_cells(const Worker& worker, Shard& shard, double reach);

/// For each of a shard's own particles, all own ones and ghosts within some reach.
class Neighbours {
 public:
  void find(const Worker& worker, const Shard& shard, double reach);
  /// Frees the lists.
  void clear();

  kernels::NeighbourLists lists() const { return {entries_, room_ends_, counts_}; }
  Index pairs() const { return pairs_; }

 private:
  void make_room(const Worker& worker, Index count, Index even_room);

  Block entries_;
  Block room_ends_;
  Block counts_;
  Index pairs_ = 0;
  /// If the lists were of like lengths, room that will likely do for each. With it one search does.
  Index likely_room_ = 0;
};

}  // namespace abreast::detail
