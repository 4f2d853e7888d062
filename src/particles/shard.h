#pragma once

#include <vector>

#include "particles/worker.h"

namespace abreast::detail {

/// The particles of one member. Each column has a row for each, and perhaps then for each ghost.
struct Shard {
  struct Column {
    Block data = {};
    Index row_bytes = 0;  ///< 0 if there is no such column
    bool has_ghosts = false;
  };

  /// Of quads, whose fourth number is the mass.
  const Block& position() const { return columns[0].data; }
  /// Each particle's int64 row in the user's arrays.
  const Block& rows() const { return columns[1].data; }

  /// Drops the ghosts.
  void reorder(const Worker& worker, const Block& order);

  std::vector<Column> columns;
  Index count = 0;
  Index ghosts = 0;
  Range home;  ///< the rows of the user's arrays that its member reads and writes
};

/// Takes rows to the members that own them.
class Dispatch {
 public:
  /// Has a uint32 member for each row.
  Dispatch(const Worker& worker, const Block& owners, Index count);

  /// The rows that this member owns, in the order of their senders.
  Block carry(Place rows, Index row_bytes) const;
  /// Drops the ghosts.
  void carry(Shard& shard) const;

 private:
  const Worker& worker_;
  Index count_;
  Block order_;
  std::vector<kernels::uint32> starts_;
};

}  // namespace abreast::detail
