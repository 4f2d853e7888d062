#pragma once

#include <functional>
#include <string>

#include "graph/build.h"

namespace abreast::detail {

/// Each element's number in row-major order.
Array places_in(const Shape& shape, bool may_span = false);

/// "3", or "(0, 2)", for an element that is counted in row-major order.
std::string describe_index(Index flat, Shape shape);

/// Words an error, given the index of the bad element and its value.
using Complaint = std::function<Error(const std::string& where, const std::string& value)>;

/// Records a search for the first true element of `bad`, which is not empty, and adds it to
/// `check`. The error names it, and the element of the integer array `culprits` in the same place.
/// Returns whether there is none, as an array: for each element, if `bad` is traced.
///
/// The search is an ordinary reduction, so it is split and fused like one, and no kernel needs a
/// way to report faults.
Array look_for(Array bad, Array culprits, Complaint complaint, Check& check);

/// The same for an array that is not traced, with the element's number in row-major order.
using NumberedComplaint = std::function<Error(Index place, const std::string& value)>;
Array search_for(Array bad, Array culprits, NumberedComplaint complaint, Check& check);

/// A row-major copy of `x` that is marked with the error if the check finds one.
Array checked(Array x, Check check);
Array checked(Array x, Array bad, Array culprits, Complaint complaint);

}  // namespace abreast::detail
