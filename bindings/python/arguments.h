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

  /// It stands for what NumPy gives as a scalar: it cannot change, so `+=` makes a new one.
  bool is_number() const { return array.ndim() == 0 && !array.writable(); }
};

inline Array read_only(Array x) { return Array(std::move(x).view(), /*writable=*/false); }

/// For what was computed, as against created or viewed.
inline Handle computed(Array result) {
  return {result.ndim() == 0 ? read_only(std::move(result)) : std::move(result)};
}

/// For a copy of `original`, which is a number if that is.
Handle copied_from(nb::handle original, Array copy);

/// An argument that is converted later, when the other arguments are known.
struct Input {
  nb::handle object;

  operator nb::handle() const { return object; }
};
inline Input to_input(nb::handle object) { return {object}; }

/// An option that may be anything true or false.
struct Flag {
  bool value;

  operator bool() const { return value; }
};
inline Flag to_flag(nb::handle object) { return {static_cast<bool>(nb::bool_(object))}; }

struct Real {
  double value;

  operator double() const { return value; }
};
Real to_real(nb::handle object);

/// An `abreast.Array`, or else the `out` that was given.
using Result = nb::typed<nb::object, Handle>;
using Anything = nb::typed<nb::object, nb::any>;
Result deliver(Array result, nb::handle out);
/// The same for an elementwise result, which is broadcast to `out`.
Result deliver_stretched(Array result, nb::handle out);

extern PyTypeObject* array_type;

/// Null unless `object` is an `abreast.Array`.
inline const Handle* handle_in(nb::handle object) {
  const bool is_ours = Py_TYPE(object.ptr()) == array_type && nb::inst_ready(object);
  return is_ours ? nb::inst_ptr<Handle>(object) : nullptr;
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
inline bool is_several(nb::handle object) {
  return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}
inline Axes to_axes(nb::handle object) { return object.is_none() ? Axes() : to_shape(object); }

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
ABREAST_ARGUMENT(abreast::python::Flag, to_flag, "bool")
ABREAST_ARGUMENT(abreast::python::Real, to_real, "typing.SupportsFloat")
ABREAST_ARGUMENT(abreast::Scalar, to_scalar, "typing.SupportsFloat")
ABREAST_ARGUMENT(abreast::Shape, to_shape,
                 "typing.SupportsIndex | collections.abc.Sequence[typing.SupportsIndex]")
ABREAST_ARGUMENT(abreast::Axes, to_axes,
                 "typing.SupportsIndex | collections.abc.Sequence[typing.SupportsIndex]")
ABREAST_ARGUMENT(abreast::DType, to_dtype, "numpy.typing.DTypeLike")
ABREAST_ARGUMENT(abreast::Order, to_order, "typing.Literal['C', 'F']")
ABREAST_ARGUMENT(abreast::fft::Norm, to_norm, "typing.Literal['backward', 'ortho', 'forward']")
#undef ABREAST_ARGUMENT
