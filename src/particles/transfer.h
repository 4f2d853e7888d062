#pragma once

#include "abreast/detail/view.h"
#include "particles/kernels/images.h"
#include "particles/shard.h"
#include "particles/workforce.h"

// Between the user's arrays, which are row-major and settled, and the members' shards.
namespace abreast::detail {

/// Fills one member's shard from a range of the user's rows.
class Loader {
 public:
  /// Gives the shard so many columns, of which it fills the second.
  Loader(Worker& worker, Shard& shard, std::size_t columns, Range rows);

  /// A column of quads, whose lanes have the arrays' numbers one after another. Where a storage is
  /// null, and after the last, they have 0.
  void load_quads(std::size_t column, std::span<const View> arrays, bool has_ghosts) const;
  void load_rows(std::size_t column, const View& array) const;

 private:
  void read(const View& array, FunctionRef<void(Place)> use) const;

  Worker& worker_;
  Shard& shard_;
};

/// Writes columns into new arrays, in the user's order. All members take part.
class Unloader {
 public:
  Unloader(const Worker& worker, const Shard& shard);

  /// An array's row is the part of a column's row that starts at `first_byte`.
  void unload(Place column, Index row_bytes, Index first_byte, const View& array) const;
  /// They are moved into the box.
  void unload_positions(const kernels::Periods& periods, const View& array) const;

 private:
  const Worker& worker_;
  const Shard& shard_;
  std::optional<Dispatch> dispatch_;
  Block arrivals_;  ///< the user's rows of what it is sent
};

}  // namespace abreast::detail
