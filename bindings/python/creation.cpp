#include "module.h"

namespace abreast::python {
namespace {

Handle filled(const Shape& shape, nb::handle value, std::optional<DType> dtype, Order order) {
  Operand operand = to_operand(value, dtype && is_floating(*dtype));
  Array result = empty(shape, dtype.value_or(operand.dtype()), order);
  assign(result, std::move(operand));
  return {std::move(result)};
}

Result as_array(nb::handle object, std::optional<DType> dtype, std::optional<Order> order,
                Copy copy) {
  const Handle* given = handle_in(object);
  Array array = to_array(object, dtype, copy);
  if (order && !is_contiguous(array, *order)) {
    if (copy == false) throw nb::value_error("another order needs a copy, and copy is False");
    array = abreast::copy(std::move(array), order);
  }
  if (given != nullptr && given->array.view() == array.view()) return nb::borrow(object);
  return nb::cast(Handle{std::move(array)});
}

template <Array (*make)(const Shape&, DType, Order)>
void bind_maker(Module& m, const char* name, const char* like_name, const char* doc) {
  m.def(
      name,
      [](const Shape& shape, std::optional<DType> dtype, Order order) {
        return Handle{make(shape, dtype.value_or(DType::float64), order)};
      },
      "shape"_a, "dtype"_a = nb::none(), "order"_a = "C", doc);
  m.def(
      like_name,
      [](const Array& x, std::optional<DType> dtype) {
        return Handle{make(x.shape(), dtype.value_or(x.dtype()), order_of(x))};
      },
      "x"_a, "dtype"_a = nb::none(), doc);
}

}  // namespace

void bind_creation(Module& m) {
  m.def("asarray", as_array, "obj"_a, "dtype"_a = nb::none(), "order"_a = nb::none(), nb::kw_only(),
        "copy"_a = nb::none(),
        "An Abreast array as it is, or a copy of anything else that is an array.\n\n"
        "`copy=False` shares another library's memory, as `from_dlpack` does.");
  m.def("array", as_array, "obj"_a, "dtype"_a = nb::none(), "order"_a = nb::none(), nb::kw_only(),
        "copy"_a.none() = true, "A copy of anything that is an array.");
  bind_maker<empty>(m, "empty", "empty_like", "An array whose elements have no value yet.");
  bind_maker<zeros>(m, "zeros", "zeros_like", "An array of zeros.");
  bind_maker<ones>(m, "ones", "ones_like", "An array of ones.");
  m.def("full", filled, "shape"_a, "fill_value"_a, "dtype"_a = nb::none(), "order"_a = "C",
        "An array that repeats a value.");
  m.def(
      "full_like",
      [](const Array& x, nb::handle value, std::optional<DType> dtype) {
        return filled(x.shape(), value, dtype.value_or(x.dtype()), order_of(x));
      },
      "x"_a, "fill_value"_a, "dtype"_a = nb::none(), "An array that repeats a value.");
  m.def(
      "arange",
      [](const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
         std::optional<DType> dtype) {
        return Handle{stop ? arange(start, *stop, step, dtype) : arange(0, start, step, dtype)};
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, "dtype"_a = nb::none(),
      "`start, start + step, ...` up to but not including `stop`. One argument is `stop`.");
  m.def(
      "linspace",
      [](Real start, Real stop, Index count, Flag endpoint, std::optional<DType> dtype) {
        return Handle{linspace(start, stop, count, dtype.value_or(DType::float64), endpoint)};
      },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, nb::kw_only(), "dtype"_a = nb::none(),
      "`num` evenly spaced numbers.");
  m.def(
      "eye",
      [](Index rows, std::optional<Index> columns, Index diagonal, std::optional<DType> dtype) {
        return Handle{eye(rows, columns.value_or(rows), diagonal, dtype.value_or(DType::float64))};
      },
      "n_rows"_a, "n_cols"_a = nb::none(), "k"_a = 0, "dtype"_a = nb::none(),
      "A matrix with ones on the diagonal `k`, which counts upward from the main one.");

  const auto copied = [](Input x, std::optional<Order> order) {
    return copied_from(x, copy(to_array(x), order));
  };
  m.def("copy", copied, "x"_a, "order"_a = nb::none(),
        "A copy, by default in the same memory order.");
  m.array.def("copy", copied, "order"_a = "C", "A copy.");
  m.def_with_method(
      "astype",
      [](Input x, DType dtype, bool copy) {
        Array array = to_array(x);
        if (copy || dtype != array.dtype()) array = astype(std::move(array), dtype);
        return copied_from(x, std::move(array));
      },
      "dtype"_a, nb::kw_only(), "copy"_a = true,
      "A copy of another dtype. Floats become integers by truncation, and saturate.");
  m.array.def(
      "fill",
      [](const Handle& x, nb::handle value) {
        assign(x.array, to_operand(value, is_floating(x.array.dtype())));
      },
      "value"_a, "Writes a value into every element.");
}

}  // namespace abreast::python
