#include "distributed/spread.h"

#include <cstring>
#include <ranges>

#include "distributed/calls.h"
#include "graph/build.h"

namespace abreast::detail {
namespace {

View vector_at(const std::shared_ptr<Storage>& storage, Range bytes, DType dtype) {
  return {{dtype, bytes.begin / itemsize(dtype), {bytes.size() / itemsize(dtype)}, {1}}, storage};
}

Range moved_back(Range range, Index distance) {
  return {range.begin - distance, range.end - distance};
}

/// The storage's cuts that give each rank its indices. Those outside of the view stay.
Cuts cuts_around(const Layout& view, std::size_t axis, const Cuts& indices, Cuts cuts) {
  const Range all = byte_range(view);
  for (std::size_t rank = 1; rank < cuts.size(); ++rank) {
    const Index first = indices[rank].begin;
    Index cut = all.begin + first * view.strides[axis] * itemsize(view.dtype);
    if (first == 0) cut = std::min(cuts[rank].begin, all.begin);
    if (first == view.shape[axis]) cut = std::max(cuts[rank].begin, all.end);
    cuts[rank - 1].end = cuts[rank].begin = std::max(cut, cuts[rank - 1].begin);
  }
  return cuts;
}

/// Sends the elements of a view, in row-major order, to each rank.
Ranks::Received send_views(Ranks& ranks, std::span<const View> views, std::string_view call) {
  std::vector<Buffer> buffers;
  std::vector<Ranks::Bytes> parts;
  ranks.prepare([&] {
    for (const auto& [rank, view] : std::views::enumerate(views)) {
      const Index bytes = view.storage ? view.size() * itemsize(view.dtype) : 0;
      if (bytes > 0 && (rank == 0 || view != views[rank - 1])) {
        const Buffer& buffer = buffers.emplace_back(host_memory().allocate(bytes));
        Array(view).copy_to(pointer_to(buffer.address()), view.dtype);
      }
      parts.emplace_back(bytes > 0 ? pointer_to(buffers.back().address()) : nullptr, bytes);
    }
  });
  return ranks.all_to_all(call, parts);
}

View imported(const Ranks::Received& received, Range bytes, DType dtype, std::string_view call) {
  const auto fill = [&](std::byte* place) {
    std::memcpy(place, pointer_to(received.buffer.address() + bytes.begin), bytes.size());
  };
  return import_array({bytes.size() / itemsize(dtype)}, dtype, Order::row_major, fill, call).view();
}

void spread_by_shares(const View& blank) {
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  const std::size_t axis = outermost_axis(blank).value_or(0);
  Spread::attach(ranks, blank, axis, cuts_by_shares(blank.shape[axis], ranks->terms().shares));
}

[[maybe_unused]] const bool offered = offer_to_spread(spread_by_shares);

}  // namespace

Spread::Spread(std::shared_ptr<Ranks> ranks, Cuts bytes)
    : ranks_(std::move(ranks)),
      bytes_(std::move(bytes)),
      own_(TrackedStorage::make(own().size())) {}

std::shared_ptr<Spread> Spread::of(const View& view) {
  return std::dynamic_pointer_cast<Spread>(stand_in_of(view));
}

void Spread::attach(const std::shared_ptr<Ranks>& ranks, const View& view, std::size_t axis,
                    const Cuts& indices) {
  Cuts cuts(ranks->size());
  cuts.back().end = view.storage->bytes();
  auto spread = std::make_shared<Spread>(ranks, cuts_around(view, axis, indices, std::move(cuts)));
  if (const Range own = spread->own(); !is_unwritten(view)) {
    record_copy(vector_at(spread->own_, {0, own.size()}, DType::uint8),
                {vector_at(view.storage, own, DType::uint8)});
  }
  TrackedStorage::of(view).set_stand_in(std::move(spread));
}

Cuts Spread::indices_of(const Layout& view, std::size_t axis) const {
  // A small part may lie on few ranks.
  const bool follows = outermost_axis(view).value_or(axis) == axis && view.strides[axis] > 0 &&
                       2 * byte_range(view).size() > bytes_.back().end;
  return follows ? indices_by_bytes(view, axis, bytes_)
                 : cuts_by_shares(view.shape[axis], ranks_->terms().shares);
}

View Spread::as_held(const Layout& view) const {
  View held = {view, own_};
  held.offset -= own().begin / itemsize(view.dtype);
  return held;
}

bool Spread::holds(const Cuts& wanted, DType dtype) const {
  return std::ranges::all_of(std::views::zip(bytes_, wanted), [&](const auto& pair) {
    const auto [has, wants] = pair;
    return wants.empty() || (has.contains(wants) && has.begin % itemsize(dtype) == 0);
  });
}

std::shared_ptr<Storage> Spread::fetch(const Cuts& wanted, DType dtype,
                                       std::string_view call) const {
  const Range wanted_here = wanted[ranks_->rank()];
  for (const auto [has, wants] : std::views::zip(bytes_, wanted)) {
    if ((has.begin | wants.begin | wants.end) % itemsize(dtype) != 0) dtype = DType::uint8;
  }
  std::vector<View> parts;
  for (const Range wants : wanted) {
    const Range common = wants.intersection(own());
    parts.push_back(common.empty() ? View()
                                   : vector_at(own_, moved_back(common, own().begin), dtype));
  }
  const View kept = std::exchange(parts[ranks_->rank()], {});
  const Ranks::Received received = send_views(*ranks_, parts, call);
  const std::shared_ptr<Storage> storage = TrackedStorage::make(wanted_here.size());
  for (const auto [has, arrived] : std::views::zip(bytes_, received.from)) {
    const Range common = wanted_here.intersection(has);
    if (common.empty()) continue;
    if (has != own() && arrived.size() != common.size())
      fail(Error::Kind::value, "{}: the ranks have given different arrays", call);
    record_copy(vector_at(storage, moved_back(common, wanted_here.begin), dtype),
                {has == own() ? kept : imported(received, arrived, dtype, call)});
  }
  return storage;
}

View Spread::part_to_read(const View& view, std::size_t axis, const Cuts& indices,
                          std::string_view call) const {
  const Cuts wanted = bytes_by_indices(view, axis, indices);
  View part = {part_of(view, axis, indices[ranks_->rank()]), nullptr};
  if (holds(wanted, view.dtype)) return as_held(part);
  if (view.strides[axis] == 0) {
    const View all = whole(view, call);
    return {part_of(all, axis, indices[ranks_->rank()]), all.storage};
  }
  if (outermost_axis(view).value_or(axis) != axis) return transposed(view, axis, indices, call);
  part.storage = fetch(wanted, view.dtype, call);
  part.offset -= wanted[ranks_->rank()].begin / itemsize(view.dtype);
  return part;
}

View Spread::part_to_write(const Layout& view, std::size_t axis, const Cuts& indices,
                           std::string_view call) {
  if (!holds(bytes_by_indices(view, axis, indices), view.dtype)) {
    Cuts moved = cuts_around(view, axis, indices, bytes_);
    own_ = fetch(moved, view.dtype, call);
    bytes_ = std::move(moved);
  }
  return as_held(part_of(view, axis, indices[ranks_->rank()]));
}

View Spread::whole(const View& view, std::string_view call) const {
  const std::size_t axis = outermost_axis(view).value_or(0);
  if (view.size() == 0) return new_view(view.shape, view.dtype, axis_order(view.rank()), call);
  if (distinct_size(view) > 1)
    return transposed(view, axis, Cuts(ranks_->size(), {0, view.shape[axis]}), call);
  View one = {view, fetch(Cuts(ranks_->size(), byte_range(view)), view.dtype, call)};
  one.offset = 0;
  return one;
}

View Spread::transposed(const View& view, std::size_t axis, const Cuts& indices,
                        std::string_view call) const {
  const std::size_t outer = outermost_axis(view).value_or(0);
  View distinct = view;
  Shape order = memory_order(view);
  order.erase_if([&](Index other) { return std::cmp_equal(other, outer); });
  order.insert(0, static_cast<Index>(outer));
  for (std::size_t other = 0; other < view.rank(); ++other) {
    if (view.strides[other] == 0) distinct.shape[other] = 1;
  }
  const Cuts held = view.strides[outer] > 0 ? indices_by_bytes(distinct, outer, bytes_)
                                            : indices_of(distinct, outer);
  const View own_part = part_to_read(distinct, outer, held, call);
  std::vector<View> parts;
  for (const Range range : indices) {
    const Layout part = axis == outer ? Layout(own_part) : part_of(own_part, axis, range);
    parts.push_back({select_axes(part, order), own_part.storage});
  }
  const Ranks::Received received = send_views(*ranks_, parts, call);

  View result = imported(received, {0, received.buffer.bytes()}, view.dtype, call);
  const Shape shape = part_of(distinct, axis, indices[ranks_->rank()]).shape;
  if (result.size() != product(shape))
    fail(Error::Kind::value, "{}: the ranks have given different arrays", call);
  result.shape = shape;
  result.strides = dense_strides(shape, order);
  broadcast(result, part_of(view, axis, indices[ranks_->rank()]).shape, call);
  return result;
}

bool Spread::take(Node& node) {
  record_across(ranks_, std::move(node));
  return true;
}

void Spread::give_values() {
  fail(Error::Kind::value,
       "the array spans the ranks, so no rank has all of its values. Use distributed.local_rows "
       "for this rank's, or have all ranks call distributed.replicate");
}

std::optional<View> Spread::held_here() const {
  return vector_at(own_, {0, own().size()}, DType::uint8);
}

std::string call_on(std::string_view name, const Layout& layout) {
  const std::string start = layout.offset != 0 ? fmt::format(" at {}", layout.offset) : "";
  return fmt::format("{} of {}{}", name, to_string(layout.shape), start);
}

View new_spanning_view(const std::shared_ptr<Ranks>& ranks, const Shape& shape, DType dtype,
                       const Shape& order, const Cuts& indices) {
  View view = new_view(shape, dtype, order, "distributed");
  if (view.size() > 0) Spread::attach(ranks, view, order[0], indices);
  return view;
}

Array from_parts(const std::shared_ptr<Ranks>& ranks, const Array& own, const Cuts& rows) {
  Shape shape = own.shape();
  shape[0] = rows.back().end;
  View all = new_spanning_view(ranks, shape, own.dtype(), axis_order(shape.size()), rows);
  if (own.size() > 0)
    record_copy(Spread::of(all)->as_held(part_of(all, 0, rows[ranks->rank()])), {own.view()});
  return Array(std::move(all));
}

View part_for_rank(const Ranks& ranks, const View& view, std::size_t axis, const Cuts& indices,
                   std::string_view call) {
  const std::shared_ptr<Spread> spread = Spread::of(view);
  return spread ? spread->part_to_read(view, axis, indices, call)
                : View{part_of(view, axis, indices[ranks.rank()]), view.storage};
}

}  // namespace abreast::detail
