#include "graph/data_check.h"

#include <cstring>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "schedule/execute.h"

namespace abreast::detail {
namespace {

constexpr std::string_view name = "take";

/// For a value that the running flush has just computed.
Index read_number(const View& view) {
  if (const auto failure = TrackedStorage::of(view).failure_in(view)) failure->raise();
  Index number = 0;
  visit_on_host(*view.storage, byte_range(view), Access::read, nullptr, [&](std::byte* origin) {
    std::memcpy(&number, origin + byte_range(view).begin, sizeof number);
  });
  return number;
}

std::string describe_index(Index flat, Shape shape) {
  if (shape.size() <= 1) return std::to_string(flat);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    flat /= std::exchange(shape[axis], flat % shape[axis]);
  }
  return to_string(shape);
}

}  // namespace

Array gather(View source, Array offsets) {
  Shape shape = source.shape;
  shape.pop_back();
  View result = new_view(shape, source.dtype, axis_order(shape.size()), name);
  if (result.size() == 0) return Array(std::move(result));
  Node node = {.kind = Node::Kind::gather, .computed = source.dtype};
  node.ports.push_back({result, Access::write});
  node.ports.push_back({std::move(source)});
  node.ports.push_back({std::move(offsets).view()});
  broadcast(node.ports[2].view, shape, name);
  Queue::of_this_thread().record(std::move(node));
  return Array(std::move(result));
}

Array checked(Array x, Array bad, Array culprits, Complaint complaint) {
  const Shape shape = bad.shape();
  const Index count = bad.size();
  if (count == 0 || x.size() == 0) return x;
  const bool is_unsigned = is_unsigned_integer(culprits.dtype());
  Array places = positions(shape, dense_strides(shape, axis_order(shape.size())), name);
  const Array first = min(where(std::move(bad), std::move(places), count));
  View flat = reshape(std::move(culprits), {count}).view();
  Array offset = minimum(first, count - 1) * flat.strides[0];
  const Array culprit = astype(gather(std::move(flat), std::move(offset)), DType::int64);

  View result = new_view(x.shape(), x.dtype(), axis_order(x.ndim()), name);
  record_copy(result, {std::move(x).view()}, [=, complaint = std::move(complaint)] {
    const Index place = read_number(first.view());
    if (place == count) return;
    const Index value = read_number(culprit.view());
    throw complaint(
        describe_index(place, shape),
        is_unsigned ? std::to_string(static_cast<std::uint64_t>(value)) : std::to_string(value));
  });
  return Array(std::move(result));
}

}  // namespace abreast::detail
