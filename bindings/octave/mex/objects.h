#pragma once

#include <mex.h>

#include <functional>
#include <vector>

#include "array.h"

// The arrays that the interpreter holds. Each of its objects has a token, which names a slot here,
// and an `onCleanup`, which frees the slot when the last copy of the object is gone.
namespace abreast::matlab {

/// Changes elements of the array that it is given. It must not fail.
using Write = std::function<void(const Array&)>;

/// The struct of a new object for `x`, or for `x` as `write` will leave it.
///
/// In `A(i) = v` the old `A` lives until the new one has been returned. So the write is put off,
/// and then goes into the same storage, unless another object still has that.
mxArray* hold(const Array& x, Write write = {});
void release(std::size_t slot);
/// Does the write that was put off, on a copy if need be. Every call but `release` starts with it.
void settle();

mxArray* object_of(const mxArray* fields);

bool is_token(const mxArray* value);
/// What a token or an object stands for; nothing for other values.
Array held_array(const mxArray* value);
/// The same, or a copy of a native value.
Array array_of(const mxArray* value);
/// That for each item of a cell, or else for the one value.
std::vector<Array> items_of(const mxArray* value);
/// Makes it hold equal values that lie in MATLAB's order, so that it is not copied again and again.
Array densify(const mxArray* value);

}  // namespace abreast::matlab
