#include "arguments.h"

#include <nanobind/stl/complex.h>

#include <initializer_list>
#include <string>

#include "dlpack.h"
#include "numpy_arrays.h"

namespace abreast::python {
namespace {

Scalar whole_number(nb::handle number, bool among_floats) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return value;
  if (std::uint64_t large = 0; nb::try_cast(number, large)) return large;
  if (among_floats) return static_cast<double>(nb::float_(number));
  throw Error(Error::Kind::overflow, "the Python integer does not fit into 64 bits");
}

template <class Choice>
Choice choose(nb::handle object, std::initializer_list<const char*> words, const char* complaint) {
  for (const char* const& word : words) {
    if (object.equal(nb::str(word))) return static_cast<Choice>(&word - words.begin());
  }
  throw Error(Error::Kind::value, std::string(complaint) + ", not " + nb::repr(object).c_str());
}

Array import(nb::handle object, std::optional<DType> dtype, Copy copy) {
  if (const Handle* handle = handle_in(object)) {
    // A view of a number is an array that can be written, so it needs an element of its own.
    const bool converts = dtype && dtype != handle->array.dtype();
    return !converts && copy.value_or(handle->is_number()) ? abreast::copy(handle->array)
                                                           : handle->array;
  }
  ForeignArray foreign = !is_numpy_array(object) && nb::hasattr(object, "__dlpack__")
                             ? from_dlpack(object)
                             : from_numpy(object, dtype, copy);
  return copy == false ? borrow(std::move(foreign)) : asarray(std::move(foreign));
}

}  // namespace

PyTypeObject* array_type = nullptr;

Handle copied_from(nb::handle original, Array copy) {
  const Handle* handle = handle_in(original);
  return {handle != nullptr && handle->is_number() ? read_only(std::move(copy)) : std::move(copy)};
}

Result deliver(Array result, nb::handle out) {
  if (out.is_none()) return nb::cast(computed(std::move(result)));
  assign_result(to_destination(out), std::move(result));
  return nb::borrow(out);
}

Result deliver_stretched(Array result, nb::handle out) {
  if (!out.is_none()) result = broadcast_to(std::move(result), to_destination(out).shape());
  return deliver(std::move(result), out);
}

Array to_array(nb::handle object, std::optional<DType> dtype, Copy copy) {
  Array array = import(object, dtype, copy);
  if (!dtype || dtype == array.dtype()) return array;
  if (copy == false) throw nb::value_error("another dtype needs a copy, and copy is False");
  return astype(std::move(array), *dtype);
}

Array to_destination(nb::handle object) {
  if (handle_in(object) == nullptr && !nb::hasattr(object, "__dlpack__")) {
    nb::raise_type_error("only an array can be written, not a %s", nb::inst_name(object).c_str());
  }
  return to_array(object, {}, /*copy=*/false);
}

Operand to_operand(nb::handle object, bool among_floats) {
  if (const Handle* handle = handle_in(object)) return handle->array;
  PyObject* raw = object.ptr();
  if (PyFloat_CheckExact(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return whole_number(object, among_floats);
  if (PyComplex_CheckExact(raw)) return nb::cast<std::complex<double>>(object);
  if (const std::optional<Scalar> scalar = numpy_scalar(object)) return *scalar;
  return to_array(object);
}

Scalar to_scalar(nb::handle object) {
  const Operand operand = to_operand(object);
  if (const Array* array = operand.array()) return to_scalar(to_number(*array));
  return std::visit([](auto value) { return Scalar(value); }, operand.scalar()->value());
}

Real to_real(nb::handle object) {
  return std::visit(
      []<class T>(T value) -> Real {
        if constexpr (std::is_arithmetic_v<T>) return {static_cast<double>(value)};
        throw nb::type_error("a real number is needed, not a complex one");
      },
      (PyLong_Check(object.ptr()) ? whole_number(object, /*among_floats=*/true) : to_scalar(object))
          .value());
}

Index to_index(nb::handle object) {
  const Py_ssize_t index = PyNumber_AsSsize_t(object.ptr(), PyExc_IndexError);
  if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return index;
}

Shape to_shape(nb::handle object) {
  if (PyLong_Check(object.ptr()) || PySequence_Check(object.ptr()) == 0 ||
      nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0))) {
    return {to_index(object)};
  }
  Shape shape;
  for (const nb::handle item : object) shape.push_back(to_index(item));
  return shape;
}

Order to_order(nb::handle object) {
  return choose<Order>(object, {"C", "F"}, "order must be 'C' or 'F'");
}

fft::Norm to_norm(nb::handle object) {
  if (object.is_none()) return fft::Norm::backward;
  return choose<fft::Norm>(object, {"backward", "ortho", "forward"},
                           "norm must be 'backward', 'ortho' or 'forward'");
}

std::vector<Array> to_arrays(nb::handle objects) {
  std::vector<Array> arrays;
  for (const nb::handle object : objects) arrays.push_back(to_array(object));
  return arrays;
}

Handles to_handles(std::vector<Array> arrays) {
  nb::list list;
  for (Array& array : arrays) list.append(Handle{std::move(array)});
  return nb::tuple(list);
}

nb::object to_number(const Array& x) {
  if (x.dtype() == DType::boolean) return nb::bool_(x.item<bool>());
  if (is_signed_integer(x.dtype())) return nb::int_(x.item<std::int64_t>());
  if (is_unsigned_integer(x.dtype())) return nb::int_(x.item<std::uint64_t>());
  if (is_complex(x.dtype())) return nb::cast(x.item<std::complex<double>>());
  return nb::float_(x.item<double>());
}

}  // namespace abreast::python
