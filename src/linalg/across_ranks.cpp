#include "linalg/across_ranks.h"

#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/linalg.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "distributed/spread.h"
#include "graph/build.h"

namespace abreast::detail {
namespace {

bool spans_along(const Array& x, std::size_t axis) {
  return spans_ranks(x.view()) && outermost_axis(x.view()) == axis;
}

/// Each rank takes a part of the inner axis, and makes a whole result.
Array by_partial_products(const std::shared_ptr<Ranks>& ranks, const Array& a, const Array& b) {
  const Cuts inner = spans_along(b, 0)   ? Spread::of(b.view())->indices_of(b.view(), 0)
                     : spans_along(a, 1) ? Spread::of(a.view())->indices_of(a.view(), 1)
                                         : cuts_by_shares(b.shape()[0], ranks->terms().shares);
  const Array left(part_for_rank(*ranks, a.view(), 1, inner, "matmul"));
  const Array right(part_for_rank(*ranks, b.view(), 0, inner, "matmul"));
  const Replicating replicating;
  const Array own = expand_dims(matmul(left, right), 0);
  Cuts one_each;
  for (Index rank = 0; rank < std::ssize(inner); ++rank) one_each.push_back({rank, rank + 1});
  return sum(from_parts(ranks, own, one_each), 0);
}

/// `a` is this rank's rows. Each rank's part of `b` visits all the others in turn.
Array by_panels(const Array& a, const Array& b) {
  const std::shared_ptr<Spread> spread = Spread::of(b.view());
  if (!spread) return matmul(a, b);
  const std::size_t axis = outermost_axis(b.view()).value_or(0);
  const Array c = blank({a.shape()[0], b.shape()[1]}, result_type(a.dtype(), b.dtype()));
  for (const auto [begin, end] : spread->indices_of(b.view(), axis)) {
    if (begin == end) continue;
    const Slice panel = {begin, end};
    if (axis == 1) {
      c(Slice{}, panel) = matmul(a, distributed::replicate(b(Slice{}, panel)));
    } else {
      Array term = matmul(a(Slice{}, panel), distributed::replicate(b[panel]));
      assign(c, begin == 0 ? std::move(term) : c + std::move(term));
    }
  }
  return c;
}

Array by_own_rows(const std::shared_ptr<Ranks>& ranks, const Array& a, const Array& b) {
  const Cuts rows = spans_along(a, 0) ? Spread::of(a.view())->indices_of(a.view(), 0)
                                      : cuts_by_shares(a.shape()[0], ranks->terms().shares);
  const Array own(part_for_rank(*ranks, a.view(), 0, rows, "matmul"));
  const Replicating replicating;
  return from_parts(ranks, by_panels(own, b), rows);
}

}  // namespace

Array product_across_ranks(const Array& a, const Array& b) {
  const std::shared_ptr<Spread> spread = Spread::of((spans_ranks(b.view()) ? b : a).view());
  const std::shared_ptr<Ranks>& ranks = spread->ranks();
  const Index size = a.shape()[0] * b.shape()[1];
  const auto share = static_cast<Index>(std::max(a.size(), b.size()) / ranks->size());
  if (a.shape()[0] == 1 || (!spans_along(a, 0) && size < std::max(share, least_spanning_size)))
    return by_partial_products(ranks, a, b);
  return by_own_rows(ranks, a, b);
}

}  // namespace abreast::detail
