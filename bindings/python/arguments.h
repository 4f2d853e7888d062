#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <optional>
#include <utility>
#include <vector>

#include "abreast/abreast.hpp"

// Python's values as the library's, and back.
namespace abreast::python {

namespace nb = nanobind;

/// What Python calls `abreast.Array`.
struct Handle {
  Array array;
  /// It stands for what NumPy gives as a scalar, so `+=` makes a new one.
  bool is_number = false;
};

/// For what was computed, as against created or viewed.
inline Handle computed(Array result) {
  const bool is_number = result.ndim() == 0;
  return {std::move(result), is_number};
}

/// An argument that is converted later, when the other arguments are known.
struct Input {
  nb::handle object;

  operator nb::handle() const { return object; }
};
inline Input to_input(nb::handle object) { return {object}; }

using Anything = nb::typed<nb::object, nb::any>;
/// An `abreast.Array`, or else the `out` that was given.
using Result = nb::typed<nb::object, Handle>;
Result deliver(Array result, nb::handle out);

extern PyTypeObject* array_type;

/// Null unless `object` is an `abreast.Array`.
inline const Handle* handle_in(nb::handle object) {
  return Py_TYPE(object.ptr()) == array_type ? nb::inst_ptr<Handle>(object) : nullptr;
}

/// As the Array API's `copy`: no value means only where it is needed.
using Copy = std::optional<bool>;

/// Other libraries' arrays are copied, unless `copy` is false.
Array to_array(nb::handle object, std::optional<DType> dtype = {}, Copy copy = {});
/// An array that is to be written, so a copy will not do.
Array to_destination(nb::handle object);
/// An integer past 64 bits is an error, except `among_floats`.
Operand to_operand(nb::handle object, bool among_floats = false);
Scalar to_scalar(nb::handle object);
Index to_index(nb::handle object);
/// One integer, or several.
Shape to_shape(nb::handle object);
DType to_dtype(nb::handle object);
Order to_order(nb::handle object);
fft::Norm to_norm(nb::handle object);
std::vector<Array> to_arrays(nb::handle objects);
inline Axes to_axes(nb::handle object) { return object.is_none() ? Axes() : to_shape(object); }

/// Row-major, unless `x` is dense in the other order only.
inline Order order_of(const Array& x) {
  const bool by_columns = !is_contiguous(x) && is_contiguous(x, Order::column_major);
  return by_columns ? Order::column_major : Order::row_major;
}

/// The bool, int, float or complex that an array of size 1 holds.
nb::object to_number(const Array& x);

using Handles = nb::typed<nb::tuple, Handle, nb::ellipsis>;
Handles to_handles(std::vector<Array> arrays);

/// Converts when the call is made, where it can throw an error that names the cause. nanobind's own
/// casters can only decline, which says no more than "incompatible function arguments".
template <class T>
struct Caster {
  using Value = T;
  template <class>
  using Cast = T;

  nb::handle source;

  bool from_python(nb::handle object, std::uint32_t, nb::detail::cleanup_list*) noexcept {
    source = object;
    return true;
  }
  template <class>
  static constexpr bool can_cast() {
    return true;
  }
};

}  // namespace abreast::python

#define ABREAST_ARGUMENT(Type, convert, python_name)                                            \
  template <>                                                                                   \
  struct nanobind::detail::type_caster<Type> : abreast::python::Caster<Type> {                  \
    static constexpr auto Name = const_name(python_name);                                       \
    explicit operator Type() const { return abreast::python::convert(source); }                 \
  };                                                                                            \
  template <>                                                                                   \
  struct nanobind::detail::type_caster<std::optional<Type>>                                     \
      : abreast::python::Caster<std::optional<Type>> {                                          \
    static constexpr auto Name = optional_name(const_name(python_name));                        \
    explicit operator std::optional<Type>() const {                                             \
      return source.is_none() ? std::nullopt : std::optional(abreast::python::convert(source)); \
    }                                                                                           \
  };

ABREAST_ARGUMENT(abreast::Array, to_array, "numpy.typing.ArrayLike")
ABREAST_ARGUMENT(std::vector<abreast::Array>, to_arrays,
                 "collections.abc.Iterable[numpy.typing.ArrayLike]")
ABREAST_ARGUMENT(abreast::Operand, to_operand, "numpy.typing.ArrayLike")
ABREAST_ARGUMENT(abreast::python::Input, to_input, "numpy.typing.ArrayLike")
ABREAST_ARGUMENT(abreast::Scalar, to_scalar, "typing.SupportsFloat")
ABREAST_ARGUMENT(abreast::Shape, to_shape,
                 "typing.SupportsIndex | collections.abc.Sequence[typing.SupportsIndex]")
ABREAST_ARGUMENT(abreast::Axes, to_axes, "int | collections.abc.Sequence[int]")
ABREAST_ARGUMENT(abreast::DType, to_dtype, "numpy.typing.DTypeLike")
ABREAST_ARGUMENT(abreast::Order, to_order, "typing.Literal['C', 'F']")
ABREAST_ARGUMENT(abreast::fft::Norm, to_norm, "typing.Literal['backward', 'ortho', 'forward']")
#undef ABREAST_ARGUMENT
