#pragma once

#include <functional>
#include <string>

#include "abreast/array.h"

namespace abreast::detail {

/// Words an error, given the index of the bad element ("3", "(0, 2)") and its value.
using Complaint = std::function<Error(const std::string& where, const std::string& value)>;

/// A row-major copy of `x` that is marked with an error if any element of `bad` is true. The error
/// names the first, and the element of the integer array `culprits` in the same place.
///
/// The search is an ordinary reduction, so it is split and fused like one, and no kernel needs a
/// way to report faults.
Array checked(Array x, Array bad, Array culprits, Complaint complaint);

/// The elements of `source`, which has the shape of `offsets` and one more axis, that lie
/// `offsets` elements after the start of that axis. Nothing checks the offsets.
Array gather(View source, Array offsets);

}  // namespace abreast::detail
