#include "graph/build.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "devices/with_type.h"
#include "graph/exposure.h"
#include "graph/stand_in.h"
#include "schedule/execute.h"
#include "support/fork.h"
#include "support/interpreter.h"
#include "support/scope_exit.h"

namespace abreast::detail {

using Kind = Error::Kind;

void refuse_valueless(std::string_view name) {
  fail(Kind::value, "{}: the array has no value: it was never assigned, or was moved from", name);
}

void require_writable(const Array& x, std::string_view name) {
  require_value(x, name);
  if (!x.writable()) {
    fail(Kind::value,
         "{}: the array is read-only, as broadcasts and constant memory are; make a copy", name);
  }
}

void check_conversion(DType from, DType to, std::string_view name) {
  if (is_complex(from) && !is_complex(to) && to != DType::boolean) {
    fail(Kind::type, "{}: {} would lose its imaginary part as {}; use real or abs", name,
         to_string(from), to_string(to));
  }
}

View checked_view(Array&& x, std::string_view name) {
  require_value(x, name);
  return std::move(x).view();
}

void check_shape(const Shape& shape, DType dtype, std::string_view name) {
  // The margin keeps sums of offsets, and a change to a wider dtype, from overflowing.
  constexpr Index most_bytes = Index{1} << 56;
  Index bytes = itemsize(dtype);
  for (const Index extent : shape) {
    if (extent < 0)
      fail(Kind::value, "{}: the shape {} has a negative extent", name, to_string(shape));
    if (__builtin_mul_overflow(bytes, std::max<Index>(extent, 1), &bytes) || bytes > most_bytes) {
      fail(Kind::memory, "{}: {} elements of {} are too many for any memory", name,
           to_string(shape), to_string(dtype));
    }
  }
}

View new_view(const Shape& shape, DType dtype, const Shape& order, std::string_view name) {
  check_shape(shape, dtype, name);
  return {{dtype, 0, shape, dense_strides(shape, order)},
          TrackedStorage::make(product(shape) * itemsize(dtype))};
}

View new_view_like(const Layout& layout, DType dtype, std::string_view name) {
  if (itemsize(dtype) > itemsize(layout.dtype)) check_shape(layout.shape, dtype, name);
  View view = {layout, TrackedStorage::make(layout.size() * itemsize(dtype))};
  view.dtype = dtype;
  view.offset = 0;
  return view;
}

std::size_t checked_axis(Index axis, std::size_t rank, std::string_view name) {
  const auto count = static_cast<Index>(rank);
  if (axis < -count || axis >= count) {
    fail(Kind::value, "{}: axis {} is out of range for an array with {} {}", name, axis, rank,
         rank == 1 ? "axis" : "axes");
  }
  return axis < 0 ? axis + count : axis;
}

Shape checked_axes(const Axes& axes, std::size_t rank, std::string_view name) {
  const std::optional<Shape>& listed = axes.listed();
  if (!listed) return axis_order(rank);
  Shape result;
  for (const Index given : *listed) {
    const auto axis = static_cast<Index>(checked_axis(given, rank, name));
    if (std::ranges::contains(result, axis)) {
      fail(Kind::value, "{}: axis {} is named twice in {}", name, axis, to_string(*listed));
    }
    result.push_back(axis);
  }
  return result;
}

Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view name, Kind kind) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Index& extent = result[result.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != extent && shorter[i] != 1) {
      fail(kind,
           "{}: the shapes {} and {} do not match; from the last axis on, extents must be equal or "
           "1",
           name, to_string(a), to_string(b));
    }
  }
  return result;
}

void broadcast(Layout& layout, const Shape& shape, std::string_view name) {
  if (layout.shape == shape) return;
  bool fits = layout.rank() <= shape.size();
  Shape strides = Shape::filled(shape.size(), 0);
  for (std::size_t axis = 0; fits && axis < layout.rank(); ++axis) {
    const std::size_t target = shape.size() - layout.rank() + axis;
    if (layout.shape[axis] == shape[target]) strides[target] = layout.strides[axis];
    fits = layout.shape[axis] == shape[target] || layout.shape[axis] == 1;
  }
  if (!fits) {
    fail(Kind::value, "{}: the shape {} cannot be broadcast to {}", name, to_string(layout.shape),
         to_string(shape));
  }
  layout.shape = shape;
  layout.strides = std::move(strides);
}

namespace {

/// Calls `visitor.operator()<T>(value)` with the kernels' type for `dtype`, and the number.
template <class Visitor>
auto with_number(const Scalar& scalar, DType dtype, Visitor visitor) {
  const auto pass_on = [&](auto value) {
    return with_type(dtype, [&]<class T>() { return visitor.template operator()<T>(value); });
  };
  return std::visit(
      [&]<class From>(From value) {
        if constexpr (std::is_arithmetic_v<From>) {
          return pass_on(value);
        } else {
          return pass_on(kernels::complex128(value.real(), value.imag()));
        }
      },
      scalar.value());
}

}  // namespace

bool fits(const Scalar& scalar, DType dtype) {
  return with_number(scalar, dtype, []<class T, class From>([[maybe_unused]] From value) {
    if constexpr (kernels::kind_of<T> == kernels::I && kernels::kind_of<From> == kernels::I) {
      return std::in_range<T>(value);
    } else {
      return true;
    }
  });
}

Port constant_port(const Scalar& scalar, DType dtype, std::string_view name) {
  if (!fits(scalar, dtype)) {
    const auto* small = std::get_if<std::int64_t>(&scalar.value());
    fail(Kind::overflow, "{}: {} does not fit into {}", name,
         small != nullptr ? std::to_string(*small)
                          : std::to_string(std::get<std::uint64_t>(scalar.value())),
         to_string(dtype));
  }
  if (const auto* real = std::get_if<double>(&scalar.value());
      real != nullptr && is_integer(dtype)) {
    const double end =
        std::ldexp(1.0, static_cast<int>(8 * itemsize(dtype)) - (is_signed_integer(dtype) ? 1 : 0));
    if (!(*real < end && std::trunc(*real) >= (is_signed_integer(dtype) ? -end : 0))) {
      fail(std::isnan(*real) ? Kind::value : Kind::overflow, "{}: {} does not fit into {}", name,
           *real, to_string(dtype));
    }
  }
  Port port = {.view = {}, .kind = Port::Kind::constant};
  port.view.dtype = dtype;
  with_number(scalar, dtype, [&]<class T, class From>(From value) {
    const auto element = kernels::convert<T>(value);
    std::memcpy(port.constant.data(), &element, sizeof element);
  });
  return port;
}

void record_copy(View to, Port from, std::shared_ptr<const Check> check) {
  if (to.size() == 0) return;
  Node node = {.computed = to.dtype, .check = std::move(check)};
  node.ports.push_back({std::move(to), Access::write});
  node.ports.push_back(std::move(from));
  Queue::of_this_thread().record(std::move(node));
}

View fitted(Array&& x, const Shape& shape, std::string_view name) {
  View view = checked_view(std::move(x), name);
  while (view.rank() > shape.size() && view.shape[0] == 1) {
    view.shape.erase(0);
    view.strides.erase(0);
  }
  broadcast(view, shape, name);
  return view;
}

View apart_from(const View& destination, View source) {
  // Borrowed arrays may be the same memory without our knowing.
  const bool may_share = source.storage == destination.storage
                             ? may_overlap(source, destination)
                             : is_exposed(source) && is_exposed(destination);
  if (!may_share) return source;
  const Shape shape = source.shape;
  for (std::size_t axis = 0; axis < source.rank(); ++axis) {
    if (source.strides[axis] == 0) source.shape[axis] = std::min<Index>(shape[axis], 1);
  }
  View result = copy(Array(std::move(source))).view();
  broadcast(result, shape, "copy");
  return result;
}

View converted(View x, DType dtype, const Shape& order, FunctionRef<bool(const Layout&)> accept,
               std::string_view name) {
  if (x.dtype == dtype && accept(x)) return x;
  View result = new_view(x.shape, dtype, order, name);
  record_copy(result, {std::move(x)});
  return result;
}

Array positions(const Shape& shape, const Shape& strides, std::string_view name, bool may_span) {
  View result = new_view(shape, DType::int64, axis_order(shape.size()), name);
  if (may_span) let_span(result);
  record_copy(result,
              {{{DType::int64, 0, shape, strides}, nullptr}, Access::read, Port::Kind::position});
  return Array(std::move(result));
}

Array record_gather(View source, const Shape& shape, Array offsets) {
  View result = new_view(shape, source.dtype, axis_order(shape.size()), "gather");
  if (result.size() == 0) return Array(std::move(result));
  Node node = {.kind = Node::Kind::gather, .computed = source.dtype};
  node.ports.push_back({result, Access::write});
  node.ports.push_back({std::move(source)});
  node.ports.push_back({fitted(std::move(offsets), shape, "gather")});
  Queue::of_this_thread().record(std::move(node));
  return Array(std::move(result));
}

Array look_up(Array vector, Array indices) {
  View source = std::move(vector).view();
  if (source.strides[0] != 1) indices = std::move(indices) * source.strides[0];
  const Shape shape = indices.shape();
  for (std::size_t axis = shape.size(); axis-- > 0;) prepend_axis(source, shape[axis], 0);
  return record_gather(std::move(source), shape, std::move(indices));
}

Array record_routine(const Routine& routine, View table, std::span<const Array> inputs,
                     const Shape& shape, const Shape& order, std::shared_ptr<const Check> check) {
  View result = new_view(shape, routine.result, order, routine.name);
  if (result.size() == 0) return Array(std::move(result));
  for (std::size_t axis = shape.size(); axis-- > 0;) prepend_axis(table, shape[axis], 0);
  Node node = {.kind = Node::Kind::routine,
               .computed = routine.result,
               .check = std::move(check),
               .routine = &routine};
  node.ports.push_back({result, Access::write});
  node.ports.push_back({std::move(table)});
  for (Array input : inputs) node.ports.push_back({fitted(std::move(input), shape, routine.name)});
  Queue::of_this_thread().record(std::move(node));
  return Array(std::move(result));
}

Array record_routine(const Routine& routine, std::initializer_list<Operand> inputs,
                     const Shape& shape) {
  View result = new_view(shape, routine.result, axis_order(shape.size()), routine.name);
  if (result.size() == 0) return Array(std::move(result));
  Node node = {.kind = Node::Kind::routine, .computed = routine.result, .routine = &routine};
  node.ports.push_back({result, Access::write});
  for (const Operand& input : inputs) {
    node.ports.push_back(input.scalar() != nullptr
                             ? constant_port(*input.scalar(), input.dtype(), routine.name)
                             : Port{fitted(Array(*input.array()), shape, routine.name)});
  }
  Queue::of_this_thread().record(std::move(node));
  return Array(std::move(result));
}

void record_scatter(View destination, Array offsets, Port values, Scatter scatter,
                    std::shared_ptr<const Check> check) {
  if (offsets.size() == 0) return;
  Node node = {.kind = Node::Kind::scatter,
               .computed = destination.dtype,
               .scatter = scatter,
               .check = std::move(check)};
  node.ports.push_back({std::move(destination), Access::update});
  node.ports.push_back({std::move(offsets).view()});
  node.ports.push_back(std::move(values));
  Queue::of_this_thread().record(std::move(node));
}

void record_call(std::shared_ptr<const Task> task, SmallVector<Port, 3> ports, const Cost& cost) {
  Queue::of_this_thread().record(
      {.kind = Node::Kind::call, .ports = std::move(ports), .task = std::move(task), .cost = cost});
}

void read_on_host(const View& view, FunctionRef<void(const std::byte*)> visit) {
  const Waiting waiting;
  {
    std::atomic<int>& readers = view.storage->hints().host_readers;
    const int count = 2 * byte_range(view).size() >= view.storage->bytes() ? 1 : 0;
    readers += count;
    const ScopeExit done([&] { readers -= count; });
    settle(view);
  }
  // The host's copy of what is shared on a GPU could go stale unseen.
  if (is_exposed(view) && TrackedStorage::of(view).exposure().home != &host_memory()) {
    return read_on_host(copy(Array(view)).view(), visit);
  }
  const PostponeFork no_fork;
  visit_on_host(*view.storage, byte_range(view), Access::read, Queue::of_this_thread().journal(),
                [&](std::byte* origin) {
                  TimeInside::count_copy(byte_range(view).size(), [&] {
                    visit(origin + view.offset * itemsize(view.dtype));
                  });
                });
}

Array import_array(const Shape& shape, DType dtype, Order order, FunctionRef<void(std::byte*)> fill,
                   std::string_view name) {
  View view = new_view(shape, dtype, axis_order(shape.size(), order), name);
  if (view.size() > 0) {
    Queue::of_this_thread().before_import(view.storage->bytes());
    std::optional<Waiting> waiting;
    if (view.storage->bytes() >= TimeInside::least_copied_bytes) waiting.emplace();
    TimeInside::count_copy(view.storage->bytes(), [&] {
      visit_on_host(*view.storage, byte_range(view), Access::write, nullptr, fill);
    });
  }
  return Array(std::move(view));
}

}  // namespace abreast::detail
