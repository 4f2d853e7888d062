#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "abreast/array.h"
#include "graph/queue.h"
#include "support/fail.h"
#include "support/function_ref.h"
#include "support/layout.h"

// What operations are made of, in the core and in modules. `name` is the operation that an error
// message will blame.
namespace abreast::detail {

[[noreturn]] void refuse_valueless(std::string_view name);
/// Refuses an array that was default-constructed or moved from.
inline void require_value(const Array& x, std::string_view name) {
  if (!x.view().storage) refuse_valueless(name);
}
View checked_view(Array&& x, std::string_view name);
void require_writable(const Array& x, std::string_view name);

/// Refuses to drop an imaginary part.
void check_conversion(DType from, DType to, std::string_view name);

/// Of a sum or a product.
constexpr DType accumulated_type(DType dtype) {
  if (is_floating(dtype)) return dtype;
  return is_unsigned_integer(dtype) ? DType::uint64 : DType::int64;
}

/// Refuses negative extents, and a size in bytes that no memory could have.
void check_shape(const Shape& shape, DType dtype, std::string_view name);

/// A dense array with no values yet, whose axes lie in memory in `order`.
View new_view(const Shape& shape, DType dtype, const Shape& order, std::string_view name);

/// A row-major one. Unlike `empty`, it spans ranks only if what is first written to it does.
inline Array blank(const Shape& shape, DType dtype = DType::float64) {
  return Array(new_view(shape, dtype, axis_order(shape.size()), "empty"));
}

/// As `new_view`, with the shape and strides of a layout that is dense and runs forward.
View new_view_like(const Layout& layout, DType dtype, std::string_view name);

/// From 0 to `rank - 1`; negative ones count from the end.
std::size_t checked_axis(Index axis, std::size_t rank, std::string_view name);
/// In the order given, each at most once.
Shape checked_axes(const Axes& axes, std::size_t rank, std::string_view name);

Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view name,
                       Error::Kind kind = Error::Kind::value);
/// Stretches a layout to a shape, which it must broadcast to.
void broadcast(Layout& layout, const Shape& shape, std::string_view name);

/// False only for an integer that is out of the range of an integer dtype.
bool fits(const Scalar& scalar, DType dtype);
/// A number as an element of `dtype`, which it must fit.
Port constant_port(const Scalar& scalar, DType dtype, std::string_view name);

/// Records a copy, with conversion, between views of one shape that do not overlap.
void record_copy(View to, Port from, std::shared_ptr<const Check> check = {});

/// `x` broadcast to a shape as the source of an assignment, which may have leading unit axes too.
View fitted(Array&& x, const Shape& shape, std::string_view name);

/// `source`, or a copy of it if it may share elements with `destination`.
View apart_from(const View& destination, View source);

/// `x` itself if it has this dtype and `accept` likes its layout; else a copy that lies in `order`.
View converted(View x, DType dtype, const Shape& order, FunctionRef<bool(const Layout&)> accept,
               std::string_view name);

/// The int64 array whose elements are the dot product of their index and `strides`.
/// See `let_span` for `may_span`.
Array positions(const Shape& shape, const Shape& strides, std::string_view name,
                bool may_span = false);

/// An array of that shape. `source` has it too, and then more axes, into which `offsets` count in
/// elements. Nothing checks them.
Array record_gather(View source, const Shape& shape, Array offsets);

/// The elements of a vector at int64 indices that are sure to be in range.
Array look_up(Array vector, Array indices);

/// An array of that shape, whose axes lie in `order`. The table is a vector that is all of its
/// storage. The inputs have the routine's dtypes, and are broadcast.
Array record_routine(const Routine& routine, View table, std::span<const Array> inputs,
                     const Shape& shape, const Shape& order,
                     std::shared_ptr<const Check> check = {});

/// The same for a routine with no table, in row-major order. A number must have its input's dtype.
Array record_routine(const Routine& routine, std::initializer_list<Operand> inputs,
                     const Shape& shape);

/// See `Scatter`. `values` has the shape of `offsets`, and neither overlaps the destination.
void record_scatter(View destination, Array offsets, Port values, Scatter scatter,
                    std::shared_ptr<const Check> check = {});

/// Records a module's task. Axis 0 of each view is the step's rows, and an output comes last.
void record_call(std::shared_ptr<const Task> task, SmallVector<Port, 3> ports, const Cost& cost);

/// Calls `visit` with the host address of a dense view's first element, once its value is there.
void read_on_host(const View& view, FunctionRef<void(const std::byte*)> visit);

/// Makes a dense array, and has `fill` write its elements in host memory.
Array import_array(const Shape& shape, DType dtype, Order order, FunctionRef<void(std::byte*)> fill,
                   std::string_view name);

}  // namespace abreast::detail
