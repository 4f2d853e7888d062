// From each rank's own arrays to one that spans them, and back.

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/views.h"
#include "distributed/spread.h"
#include "graph/build.h"

namespace abreast::distributed {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

/// Gives the rows of each rank.
Cuts compare_with_others(Ranks& ranks, const Array& rows) {
  ranks.prepare([&] {
    require_value(rows, "from_local");
    if (rows.ndim() == 0) fail(Error::Kind::value, "from_local: the array has no axes");
    if (spans(rows)) fail(Error::Kind::value, "from_local: the array spans the ranks already");
  });
  std::vector<Index> own = {std::to_underlying(rows.dtype()), rows.ndim()};
  own.append_range(rows.shape());
  const std::vector<Index> all = ranks.gather("from_local", own);
  const auto dtype_at = [&](auto at) { return static_cast<DType>(at[0]); };
  const auto shape_at = [&](auto at) { return Shape(&at[2], &at[2] + at[1]); };
  Cuts cuts;
  for (auto at = all.begin(); at != all.end(); at += 2 + at[1]) {
    Shape expected = shape_at(all.begin());
    expected[0] = at[2];
    if (shape_at(at) != expected || dtype_at(at) != dtype_at(all.begin())) {
      fail(Error::Kind::value,
           "from_local: rank 0 gives {} of {}, and rank {} gives {} of {}; only the number of rows "
           "may differ",
           to_string(shape_at(all.begin())), to_string(dtype_at(all.begin())), cuts.size(),
           to_string(shape_at(at)), to_string(dtype_at(at)));
    }
    const Index first = cuts.empty() ? 0 : cuts.back().end;
    cuts.push_back({first, first + at[2]});
  }
  return cuts;
}

/// The values of an unstored vector may turn out to span the ranks.
std::shared_ptr<Spread> spread_of(const Array& x, std::string_view name) {
  require_value(x, name);
  const std::shared_ptr<StandIn> stand_in = stand_in_of(x.view());
  if (stand_in && !stand_in->held_here()) stand_in->give_values();
  return Spread::of(x.view());
}

std::pair<std::shared_ptr<Ranks>, Cuts> rows_of_ranks(const Array& x, std::string_view name) {
  const std::shared_ptr<Spread> spread = spread_of(x, name);
  if (x.ndim() == 0) fail(Error::Kind::value, "{}: the array has no axes", name);
  if (spread) return {spread->ranks(), spread->indices_of(x.view(), 0)};
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  return {ranks, ranks ? cuts_by_shares(x.shape()[0], ranks->terms().shares) : Cuts()};
}

}  // namespace

bool spans(const Array& x) { return spans_ranks(x.view()); }

Array from_local(const Array& rows, Order order) {
  if (order == Order::column_major) return transpose(from_local(transpose(rows)));
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  if (!ranks) return copy(rows, order);
  return from_parts(ranks, rows, compare_with_others(*ranks, rows));
}

Index first_row(const Array& x, Order order) {
  if (order == Order::column_major) return first_row(transpose(x));
  const auto [ranks, cuts] = rows_of_ranks(x, "first_row");
  return ranks ? cuts[ranks->rank()].begin : 0;
}

Array local_rows(const Array& x, Order order) {
  if (order == Order::column_major) return transpose(local_rows(transpose(x)));
  const auto [ranks, cuts] = rows_of_ranks(x, "local_rows");
  return copy(
      ranks ? Array(part_for_rank(*ranks, x.view(), 0, cuts, call_on("local_rows", x.view()))) : x,
      order);
}

Array replicate(const Array& x) {
  const std::shared_ptr<Spread> spread = spread_of(x, "replicate");
  if (!spread) return copy(x);
  Array all(spread->whole(x.view(), call_on("replicate", x.view())));
  TrackedStorage::of(all.view()).set_groups(groups_of(x.view()));
  return distinct_size(all.view()) == all.size() ? all : copy(std::move(all));
}

}  // namespace abreast::distributed
