#pragma once

#include <variant>
#include <vector>

#include "abreast/array.h"

// NumPy's indexing with arrays. Negative indices count from the end. One that is out of range is
// raised on a read of the result, or on a `wait`.
namespace abreast {

/// A subscript, an array of integers, or a mask. How many elements a mask selects must be known at
/// the call, which therefore waits for it.
using Selector = std::variant<Index, Slice, NewAxis, Ellipsis, Array>;

/// A copy of `x[selectors...]`.
Array gather(Array x, const std::vector<Selector>& selectors);

/// `x[selectors...] = values`. Of several values for one element, the last in row-major order
/// stays. If an index is out of range, nothing is written. One value under one mask waits for
/// nothing.
void scatter(const Array& x, const std::vector<Selector>& selectors, Operand values);

/// `numpy.add.at`: as `scatter`, but all values for an element are added to it.
void scatter_add(const Array& x, const std::vector<Selector>& selectors, Operand values);

/// Gathers along one axis.
Array take(Array x, Array indices, Index axis = 0);
Array take_along_axis(Array x, Array indices, Index axis = -1);

/// The row-major positions of the elements that are not zero.
Array flatnonzero(Array x);
/// Their indices, as one array for each axis.
std::vector<Array> nonzero(Array x);

}  // namespace abreast
