#include "particles/transfer.h"

#include <cmath>

#include "particles/kernels/rows.h"
#include "schedule/execute.h"

namespace abreast::detail {
namespace {

Index row_bytes_of(const View& array) {
  return product({array.shape.begin() + 1, array.shape.end()}) * itemsize(array.dtype);
}

void visit_rows(const Worker& worker, const View& array, Range rows, Access access,
                FunctionRef<void(Place)> visit) {
  const Range bytes = byte_range(array, rows);
  if (bytes.empty()) return;
  Memory& memory = worker.device().memory();
  visit_in(memory, *array.storage, bytes, access, nullptr, [&](std::byte* origin) {
    visit({{&memory, reinterpret_cast<Address>(origin) + bytes.begin}});
  });
}

}  // namespace

Loader::Loader(Worker& worker, Shard& shard, std::size_t columns, const Quotas& quotas,
               Index particles)
    : worker_(worker), shard_(shard) {
  const auto start_of = [&](Index member) {
    double before = 0;
    for (Index i = 0; i < member; ++i) before += quotas.parts[i];
    const Index start = std::llround(before * static_cast<double>(particles));
    return member < worker.members() ? std::min(start, particles) : particles;
  };
  rows_ = {start_of(worker.rank()), start_of(worker.rank() + 1)};
  shard.count = rows_.size();
  shard.columns.resize(columns);
  shard.columns[1] = {worker.allocate_for<Index>(shard.count), sizeof(Index)};
  worker.each(shard.count, kernels::NumberRows{shard.rows(), rows_.begin});
}

void Loader::read(const View& array, FunctionRef<void(Place)> use) const {
  const Range bytes = byte_range(array, rows_);
  worker_.bytes_fetched() +=
      bytes.size() - array.storage->valid_bytes(worker_.device().memory(), bytes);
  visit_rows(worker_, array, rows_, Access::read, use);
}

void Loader::load_quads(std::size_t column, std::span<const View> arrays, bool has_ghosts) const {
  Block quads = worker_.allocate_quads(shard_.count);
  int lane = 0;
  const auto set = [&](int width, Place from) {
    if (width > 0) worker_.each<kernels::SetLanes>(shard_.count, quads, lane, width, from);
    lane += width;
  };
  for (const View& array : arrays) {
    if (!array.storage) {
      set(1, {});
    } else {
      read(array,
           [&](Place from) { set(array.rank() > 1 ? static_cast<int>(array.shape[1]) : 1, from); });
    }
  }
  set(4 - lane, {});
  shard_.columns[column] = {std::move(quads), worker_.quad_bytes(), has_ghosts};
}

void Loader::load_rows(std::size_t column, const View& array) const {
  const Index row_bytes = row_bytes_of(array);
  Block rows = worker_.allocate(shard_.count * row_bytes);
  read(array, [&](Place from) { copy_bytes(rows.start(), from, rows.bytes()); });
  shard_.columns[column] = {std::move(rows), row_bytes, true};
}

Unloader::Unloader(const Worker& worker, const Shard& shard)
    : worker_(worker), shard_(shard), rows_{0, shard.count} {
  if (worker.members() == 1) return;
  std::vector<double> cuts;
  Index end = 0;
  for (const Index count : worker.gather(shard.count)) {
    if (std::ssize(cuts) == worker.rank()) rows_ = {end, end + count};
    cuts.push_back(static_cast<double>(end += count));
  }
  const Block owners = worker.allocate_for<kernels::uint32>(shard.count);
  worker.each(shard.count, kernels::FindOwners<kernels::int64>{
                               owners, shard.rows(), 1, worker.upload(cuts), std::ssize(cuts)});
  arrivals_ =
      dispatch_.emplace(worker, owners, shard.count).carry(shard.rows().start(), sizeof(Index));
}

void Unloader::unload(Place column, Index row_bytes, Index first_byte, const View& array) const {
  const Block arrived = dispatch_ ? dispatch_->carry(column, row_bytes) : Block();
  const Place from = (dispatch_ ? arrived.start() : column) + first_byte;
  const Index width = row_bytes_of(array);
  visit_rows(worker_, array, rows_, Access::write, [&](Place to) {
    Worker::with_word(row_bytes | first_byte | width, [&]<class Word>() {
      constexpr Index word = sizeof(Word);
      worker_.each(shard_.count,
                   kernels::ScatterRows<Word>{to, from, dispatch_ ? arrivals_ : shard_.rows(),
                                              rows_.begin, row_bytes / word, width / word});
    });
  });
}

void Unloader::unload_positions(const kernels::Periods& periods, const View& array) const {
  const Index bytes = shard_.count * worker_.quad_bytes();
  const Block wrapped = worker_.copy_of(shard_.position().start(), bytes, bytes);
  worker_.each<kernels::Wrap>(shard_.count, wrapped, periods);
  unload(wrapped.start(), worker_.quad_bytes(), 0, array);
}

}  // namespace abreast::detail
