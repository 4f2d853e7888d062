#include "particles/shard.h"

#include "particles/kernels/rows.h"

namespace abreast::detail {

void Shard::reorder(const Worker& worker, const Block& order) {
  for (Column& column : columns) {
    if (column.row_bytes > 0)
      column.data = worker.in_order(column.data.start(), column.row_bytes, order, count);
  }
  ghosts = 0;
}

Dispatch::Dispatch(const Worker& worker, const Block& owners, Index count)
    : worker_(worker), count_(count), order_(worker.order_of(owners, DType::uint32, count)) {
  const Block sorted = worker.in_order(owners.start(), sizeof(kernels::uint32), order_, count);
  const Block starts = worker.allocate_for<kernels::uint32>(worker.members() + 1);
  worker.each(worker.members() + 1, kernels::FindStarts{starts, sorted, count});
  starts_ = worker.download<kernels::uint32>(starts.start(), worker.members() + 1);
}

Block Dispatch::carry(Place rows, Index row_bytes) const {
  std::vector<Index> bytes_to(worker_.members());
  for (std::size_t i = 0; i < bytes_to.size(); ++i)
    bytes_to[i] = (starts_[i + 1] - starts_[i]) * row_bytes;
  const Block sorted = worker_.in_order(rows, row_bytes, order_, count_);
  return Block(worker_.team().all_to_all(sorted.start(), bytes_to).buffer);
}

void Dispatch::carry(Shard& shard) const {
  for (Shard::Column& column : shard.columns) {
    if (column.row_bytes > 0) column.data = carry(column.data.start(), column.row_bytes);
  }
  shard.count = shard.position().bytes() / worker_.quad_bytes();
  shard.ghosts = 0;
}

}  // namespace abreast::detail
