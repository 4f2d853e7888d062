#pragma once

#include "arguments.h"

namespace abreast::python {

/// The memory of an object that has `__dlpack__`.
ForeignArray from_dlpack(nb::handle producer);

}  // namespace abreast::python
