#pragma once

#include "arguments.h"

// All use of NumPy's C interface.
namespace abreast::python {

void load_numpy();

bool is_numpy_array(nb::handle object);
/// An array of no subclass, or a scalar. A subclass, such as a masked array, has its own
/// arithmetic.
bool is_plain_numpy(nb::handle object);

nb::object numpy_dtype(DType dtype);

/// No value unless `object` is a NumPy scalar.
std::optional<Scalar> numpy_scalar(nb::handle object);

/// The memory of `numpy.asarray(object, dtype)`.
ForeignArray from_numpy(nb::handle object, std::optional<DType> dtype, Copy copy);

/// Shares the elements if it can, unless `copy` is true.
nb::object to_numpy(const Array& x, Copy copy);

/// Dense and row-major, over memory that `owner` keeps, if there is one.
nb::object numpy_view(void* first, DType dtype, const Shape& shape, bool writable,
                      const std::shared_ptr<const void>& owner);

/// Points to the object, and keeps it. Any thread may let go of the result.
std::shared_ptr<const void> owner_of(nb::object object);

/// Keeps `owner` for as long as the Python object lives.
nb::capsule keeper_of(std::shared_ptr<void> owner);

}  // namespace abreast::python
