#include "particles/halo.h"

#include <algorithm>

namespace abreast::detail {
namespace {

bool is_open(const kernels::Periods& periods) { return std::ranges::max(periods.length) == 0; }

}  // namespace

void Halo::wrap(const Worker& worker, const Shard& shard) const {
  if (!is_open(periods_)) worker.each<kernels::Wrap>(shard.count, shard.position(), periods_);
}

void Halo::choose(const Worker& worker, Shard& shard, const Division& division) {
  parcels_.clear();
  std::vector<Index> sent;
  for (Index member = 0; member < worker.members(); ++member) {
    Parcel& parcel = parcels_.emplace_back();
    const bool is_other = member != worker.rank();
    if (is_other || !is_open(periods_)) {
      kernels::Bounds bounds = division.around(member, reach_);
      for (int axis = 0; axis < 3; ++axis) {
        if (periods_.length[axis] == 0) continue;
        bounds.low[axis] = std::max(bounds.low[axis], -reach_);
        bounds.high[axis] = std::min(bounds.high[axis], periods_.length[axis] + reach_);
      }
      Block ends = worker.allocate_for<Index>(shard.count);
      const auto find = [&] {
        worker.each<kernels::FindImages>(shard.count, shard.position(), periods_, bounds, is_other,
                                         ends, parcel.images);
      };
      find();
      parcel.count = worker.accumulate(ends, shard.count);
      parcel.images = worker.allocate_for<kernels::Image>(parcel.count);
      find();
    }
    sent.push_back(parcel.count);
  }

  const std::vector<Index> all_sent = worker.gather(sent);
  shard.ghosts = 0;
  for (Index member = 0; member < worker.members(); ++member)
    shard.ghosts += all_sent[member * worker.members() + worker.rank()];
  for (auto& [data, row_bytes, has_ghosts] : shard.columns) {
    const Index bytes = (shard.count + shard.ghosts) * row_bytes;
    if (has_ghosts && data.bytes() < bytes)
      data = worker.copy_of(data.start(), shard.count * row_bytes, bytes);
  }
  fill(worker, shard);
}

void Halo::pack(const Worker& worker, const Shard& shard, const Shard::Column& column,
                Place to) const {
  for (const auto& [images, count] : parcels_) {
    if (&column.data == &shard.position()) {
      worker.each<kernels::PlaceImages>(count, to, column.data, images, periods_);
    } else {
      Worker::with_word(column.row_bytes, [&]<class Word>() {
        const Index width = column.row_bytes / Index{sizeof(Word)};
        worker.each(count, kernels::CopyToImages<Word>{to, column.data, images, width});
      });
    }
    to = to + count * column.row_bytes;
  }
}

void Halo::fill(const Worker& worker, Shard& shard) const {
  for (const Shard::Column& column : shard.columns) {
    if (!column.has_ghosts) continue;
    const Place ghosts = column.data + shard.count * column.row_bytes;
    if (worker.members() == 1) {
      pack(worker, shard, column, ghosts);
      continue;
    }
    std::vector<Index> bytes_to;
    bytes_to.reserve(parcels_.size());
    for (const Parcel& parcel : parcels_) bytes_to.push_back(parcel.count * column.row_bytes);
    const Block packed = worker.allocate(std::ranges::fold_left(bytes_to, Index{0}, std::plus()));
    pack(worker, shard, column, packed.start());
    const Buffer received = worker.team().all_to_all(packed.start(), bytes_to).buffer;
    if (shard.ghosts > 0) copy_bytes(ghosts, received.start(), received.bytes());
  }
}

}  // namespace abreast::detail
