#pragma once

#include "abreast/array.h"

namespace abreast {

/// Python's `a @ b`: matrices are the last two axes, and the other axes broadcast.
Array matmul(Array a, Array b);

/// NumPy's `dot`, for a second factor of at most two axes.
Array dot(Array a, Array b);

namespace linalg {

/// The `x` for which `a @ x` is `b`, by LU with partial pivoting. `b` is one vector or a stack of
/// matrices. A singular matrix marks the result, and is raised on a read or a `wait`.
Array solve(Array a, Array b);

}  // namespace linalg
}  // namespace abreast
