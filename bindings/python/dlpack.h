#pragma once

#include "arguments.h"

namespace abreast::python {

/// Where the memory of an object that has `__dlpack_device__` is.
Gpu gpu_of(nb::handle producer);

/// The memory of an object that has `__dlpack__`.
ForeignArray from_dlpack(nb::handle producer);

}  // namespace abreast::python
