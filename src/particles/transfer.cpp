#include "particles/transfer.h"

#include "distributed/spread.h"
#include "particles/kernels/rows.h"
#include "schedule/execute.h"

namespace abreast::detail {
namespace {

Index row_bytes_of(const View& array) {
  return product({array.shape.begin() + 1, array.shape.end()}) * itemsize(array.dtype);
}

View as_held(const View& array) {
  const std::shared_ptr<Spread> spread = Spread::of(array);
  return spread ? spread->as_held(array) : array;
}

void visit_rows(const Worker& worker, const View& given, Range rows, Access access,
                FunctionRef<void(Place)> visit) {
  const View array = as_held(given);
  const Range bytes = byte_range(array, rows);
  if (bytes.empty()) return;
  Memory& memory = worker.device().memory();
  visit_in(memory, *array.storage, bytes, access, nullptr, [&](std::byte* origin) {
    visit({{&memory, reinterpret_cast<Address>(origin) + bytes.begin}});
  });
}

}  // namespace

Loader::Loader(Worker& worker, Shard& shard, std::size_t columns, Range rows)
    : worker_(worker), shard_(shard) {
  shard.home = rows;
  shard.count = rows.size();
  shard.columns.resize(columns);
  shard.columns[1] = {worker.allocate_for<Index>(shard.count), sizeof(Index)};
  worker.each(shard.count, kernels::NumberRows{shard.rows(), shard_.home.begin});
}

void Loader::read(const View& array, FunctionRef<void(Place)> use) const {
  const View held = as_held(array);
  const Range bytes = byte_range(held, shard_.home);
  worker_.bytes_fetched() +=
      bytes.size() - held.storage->valid_bytes(worker_.device().memory(), bytes);
  visit_rows(worker_, array, shard_.home, Access::read, use);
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

Unloader::Unloader(const Worker& worker, const Shard& shard) : worker_(worker), shard_(shard) {
  if (worker.members() == 1) return;
  const std::vector<double> cuts = worker.gather(static_cast<double>(shard.home.end));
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
  visit_rows(worker_, array, shard_.home, Access::write, [&](Place to) {
    Worker::with_word(row_bytes | first_byte | width, [&]<class Word>() {
      constexpr Index word = sizeof(Word);
      worker_.each(shard_.home.size(),
                   kernels::ScatterRows<Word>{to, from, dispatch_ ? arrivals_ : shard_.rows(),
                                              shard_.home.begin, row_bytes / word, width / word});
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
