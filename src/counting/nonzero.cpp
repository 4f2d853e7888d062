#include <numeric>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/indexing.h"
#include "abreast/joining.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "counting/compaction.h"
#include "graph/build.h"
#include "graph/exposure.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

Array flatnonzero(Array x) {
  constexpr std::string_view name = "nonzero";
  View view = checked_view(std::move(x), name);
  const Shape order = axis_order(view.rank());
  // The mask is read twice, and foreign code must not change it in between.
  const auto will_do = [&, shared = is_exposed(view)](const Layout& layout) {
    return !shared && is_dense_in(layout, order);
  };
  const Array mask =
      reshape(Array(converted(std::move(view), DType::boolean, order, will_do, name)), {-1});

  const Index whole = mask.size() / Compaction::chunk * Compaction::chunk;
  std::vector<Index> before =
      concat({zeros({1}, DType::int64), sum(reshape(mask[{0, whole}], {-1, Compaction::chunk}), 1),
              sum(mask[Slice{whole}], 0, /*keepdims=*/true)})
          .to_vector<Index>();
  std::partial_sum(before.begin(), before.end(), before.begin());

  const Index count = before.back();
  Array list = blank({count}, DType::int64);
  const auto for_all_rows = [&](const Array& input) {
    return Port{broadcast_to(input, {count, input.size()}).view()};
  };
  if (count > 0) {
    record_call(std::make_shared<Compaction>(),
                {for_all_rows(mask), for_all_rows(asarray(before)), {list.view(), Access::write}},
                {});
  }
  return list;
}

std::vector<Array> nonzero(Array x) {
  if (x.ndim() == 0) fail(Error::Kind::value, "nonzero: the array needs an axis");
  const Shape shape = x.shape();
  std::vector<Array> indices(shape.size());
  indices[0] = flatnonzero(std::move(x));
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const Array rest = floor_divide(indices[0], shape[axis]);
    indices[axis] = std::move(indices[0]) - rest * shape[axis];
    indices[0] = rest;
  }
  return indices;
}

}  // namespace abreast
