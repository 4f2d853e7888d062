#include "numpy_arrays.h"

#include <array>
#include <memory>
#include <string>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

namespace abreast::python {
namespace {

constexpr std::array<int, dtype_count> type_numbers = {
    NPY_BOOL,   NPY_INT8,   NPY_INT16,   NPY_INT32,   NPY_INT64,     NPY_UINT8,     NPY_UINT16,
    NPY_UINT32, NPY_UINT64, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

/// A new reference, which NumPy's constructors take over.
PyArray_Descr* descriptor(DType dtype) {
  return PyArray_DescrFromType(type_numbers[static_cast<int>(dtype)]);
}

nb::object owned(void* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(result));
}

template <class T = PyArrayObject>
T* raw(nb::handle object) {
  return reinterpret_cast<T*>(object.ptr());
}

DType dtype_for(PyArray_Descr* descriptor) {
  for (int i = 0; i < dtype_count; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (descriptor->kind == "biiiiuuuuffcc"[i] &&
        PyDataType_ELSIZE(descriptor) == itemsize(dtype)) {
      return dtype;
    }
  }
  throw Error(Error::Kind::type,
              std::string("the dtype ") +
                  nb::str(nb::handle(reinterpret_cast<PyObject*>(descriptor))).c_str() +
                  " is not one of Abreast's: bool, integers, float32/64 and complex64/128");
}

nb::object copy_to_numpy(const Array& x) {
  const Order order = order_of(x);
  nb::object result =
      owned(PyArray_Empty(static_cast<int>(x.ndim()), x.shape().data(), descriptor(x.dtype()),
                          order == Order::column_major ? 1 : 0));
  x.copy_to(PyArray_DATA(raw(result)), x.dtype(), order);
  return result;
}

}  // namespace

void load_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_numpy_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_plain_numpy(nb::handle object) {
  return PyArray_CheckExact(object.ptr()) || PyArray_IsScalar(object.ptr(), Number) ||
         PyArray_IsScalar(object.ptr(), Bool);
}

nb::object numpy_dtype(DType dtype) { return owned(descriptor(dtype)); }

DType to_dtype(nb::handle object) {
  PyArray_Descr* found = nullptr;
  PyArray_DescrConverter(object.ptr(), &found);
  return dtype_for(raw<PyArray_Descr>(owned(found)));
}

std::optional<Scalar> numpy_scalar(nb::handle object) {
  if (!PyArray_IsScalar(object.ptr(), Generic)) return std::nullopt;
  const DType dtype = dtype_for(raw<PyArray_Descr>(owned(PyArray_DescrFromScalar(object.ptr()))));
  return to_scalar(object.attr("item")()).typed_as(dtype);
}

ForeignArray from_numpy(nb::handle object, std::optional<DType> dtype, Copy copy) {
  const int needs = NPY_ARRAY_ALIGNED | NPY_ARRAY_NOTSWAPPED | NPY_ARRAY_ELEMENTSTRIDES |
                    NPY_ARRAY_FORCECAST | (copy == false ? NPY_ARRAY_ENSURENOCOPY : 0);
  nb::object converted = owned(PyArray_CheckFromAny(
      object.ptr(), dtype ? descriptor(*dtype) : nullptr, 0, 0, needs, nullptr));
  PyArrayObject* array = raw(converted);
  ForeignArray foreign = {.first = PyArray_DATA(array),
                          .dtype = dtype_for(PyArray_DESCR(array)),
                          .writable = PyArray_ISWRITEABLE(array) != 0};
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    foreign.shape.push_back(PyArray_DIM(array, axis));
    foreign.strides.push_back(PyArray_STRIDE(array, axis) / itemsize(foreign.dtype));
  }
  foreign.owner = owner_of(std::move(converted));
  return foreign;
}

std::shared_ptr<const void> owner_of(nb::object object) {
  return {object.release().ptr(), [](PyObject* owner) {
            if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(owner);
          }};
}

nb::object numpy_view(void* first, DType dtype, const Shape& shape, bool writable,
                      const std::shared_ptr<const void>& owner) {
  nb::object view = owned(PyArray_NewFromDescr(
      &PyArray_Type, descriptor(dtype), static_cast<int>(shape.size()), shape.data(), nullptr,
      first, writable && first != nullptr ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (owner)
    PyArray_SetBaseObject(raw(view),
                          keeper_of(std::const_pointer_cast<void>(owner)).release().ptr());
  return view;
}

nb::capsule keeper_of(std::shared_ptr<void> owner) {
  return {new std::shared_ptr<void>(std::move(owner)),
          [](void* kept) noexcept { delete static_cast<std::shared_ptr<void>*>(kept); }};
}

nb::object to_numpy(const Array& x, Copy copy) {
  if (copy == true || x.size() == 0) return copy_to_numpy(x);
  if (!copy && where_shared(x).value_or(Gpu())) {
    // A write to this stand-in for a view would be lost.
    nb::object snapshot = copy_to_numpy(x);
    PyArray_CLEARFLAGS(raw(snapshot), NPY_ARRAY_WRITEABLE);
    return snapshot;
  }
  std::shared_ptr<void> first = expose(x);
  Shape strides = x.strides();
  for (Index& stride : strides) stride *= itemsize(x.dtype());
  nb::object result = owned(PyArray_NewFromDescr(
      &PyArray_Type, descriptor(x.dtype()), static_cast<int>(x.ndim()), x.shape().data(),
      strides.data(), first.get(), x.writable() ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  PyArray_SetBaseObject(raw(result), keeper_of(std::move(first)).release().ptr());
  return result;
}

}  // namespace abreast::python
