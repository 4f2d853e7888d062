#include "abreast/indexing.h"

#include <algorithm>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/views.h"
#include "devices/op_table.h"
#include "graph/data_check.h"
#include "graph/selection.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;

namespace {

Array marked_offsets(Selection::Places& places) {
  if (!places.all_good) return std::move(places.offsets);
  places.all_good.reset();
  return checked(std::move(places.offsets), std::move(places.check));
}

Array gather_as(std::string_view name, const Array& x, std::span<const Selector> selectors) {
  const Selection selection(x, selectors, name);
  if (!selection.has_arrays()) return copy(Array(selection.view()));
  Selection::Places places = selection.places();
  return record_gather(selection.source(places.slices), places.slices.shape,
                       marked_offsets(places));
}

Port values_for(const View& destination, const Shape& shape, Operand values,
                std::string_view name) {
  if (const Scalar* scalar = values.scalar())
    return constant_port(*scalar, destination.dtype, name);
  return {apart_from(destination, fitted(std::move(*values.array()), shape, name))};
}

/// As one node, so that threads may write under different masks at once.
void assign_where(const View& destination, View mask, Operand value, std::string_view name) {
  Node node = {.op = Op::where, .computed = destination.dtype};
  node.ports.push_back({destination, Access::write});
  node.ports.push_back({apart_from(destination, std::move(mask))});
  node.ports.push_back(values_for(destination, destination.shape, std::move(value), name));
  node.ports.push_back({destination});
  if (destination.size() > 0) Queue::of_this_thread().record(std::move(node));
}

void write_selection(const Array& x, std::span<const Selector> selectors, Operand values, bool adds,
                     std::string_view name) {
  require_writable(x, name);
  check_conversion(values.dtype(), x.dtype(), name);
  if (adds && kind_of(values.dtype()) > kind_of(x.dtype())) {
    fail(Kind::type, "{}: {} values cannot be added into {} elements", name,
         to_string(values.dtype()), to_string(x.dtype()));
  }
  const Selection selection(x, selectors, name);
  const View& destination = selection.view();
  if (!selection.has_arrays()) {
    if (adds) return apply_in_place(Op::add, Array(destination), std::move(values));
    return assign(Array(destination), std::move(values));
  }
  const bool one_value = values.scalar() != nullptr || values.array()->size() == 1;
  if (std::optional<View> mask = selection.lone_mask(); mask && one_value && !adds) {
    return assign_where(destination, std::move(*mask), std::move(values), name);
  }

  auto [slices, offsets, check, all_good] = selection.places();
  if (all_good) offsets = where(std::move(*all_good), std::move(offsets), Scatter::nowhere);
  if (offsets.shape() != slices.shape || offsets.size() == 0 ||
      std::ranges::any_of(slices.strides, [](Index stride) { return stride != 0; })) {
    offsets = std::move(offsets) + positions(slices.shape, slices.strides, name);
  }
  record_scatter(destination, std::move(offsets),
                 values_for(destination, slices.shape, std::move(values), name),
                 {.adds = adds, .any_order = selection.has_only_masks() || (one_value && !adds)},
                 check.searches.empty() ? nullptr : std::make_shared<Check>(std::move(check)));
}

}  // namespace

Array gather(Array x, const std::vector<Selector>& selectors) {
  return gather_as("indexing", Array(std::move(x)), selectors);
}

void scatter(const Array& x, const std::vector<Selector>& selectors, Operand values) {
  write_selection(x, selectors, std::move(values), /*adds=*/false, "assign");
}

void scatter_add(const Array& x, const std::vector<Selector>& selectors, Operand values) {
  write_selection(x, selectors, std::move(values), /*adds=*/true, "scatter_add");
}

Array take(Array x, Array indices, Index axis) {
  if (indices.dtype() == DType::boolean)
    fail(Kind::index, "take: the indices must be integers, not bool");
  std::vector<Selector> selectors(checked_axis(axis, x.ndim(), "take"), Slice());
  selectors.emplace_back(std::move(indices));
  return gather_as("take", Array(std::move(x)), selectors);
}

Array take_along_axis(Array x, Array indices, Index axis) {
  constexpr std::string_view name = "take_along_axis";
  View source = checked_view(std::move(x), name);
  const std::size_t along = checked_axis(axis, source.rank(), name);
  if (std::cmp_not_equal(indices.ndim(), source.rank())) {
    fail(Kind::value, "{}: the indices have the shape {}, and need as many axes as {}", name,
         to_string(indices.shape()), to_string(source.shape));
  }
  const Index extent = std::exchange(source.shape[along], 1);
  const Index stride = std::exchange(source.strides[along], 0);
  const Shape shape = broadcast_shapes(source.shape, indices.shape(), name);
  broadcast(source, shape, name);
  source.shape.push_back(extent);
  source.strides.push_back(stride);

  Selection::Places places;
  places.offsets = checked_offsets(Array(std::move(indices)), extent, stride, along, places, name);
  return record_gather(std::move(source), shape, marked_offsets(places));
}

}  // namespace abreast
