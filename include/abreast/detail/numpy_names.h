#pragma once

#include <utility>

namespace abreast::detail {

/// Where NumPy's name is not the standard's, for front ends that accept both.
inline constexpr std::pair<const char*, const char*> numpy_names[] = {
    {"absolute", "abs"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"concatenate", "concat"},
    {"conjugate", "conj"},
    {"invert", "bitwise_invert"},
    {"left_shift", "bitwise_left_shift"},
    {"mod", "remainder"},
    {"power", "pow"},
    {"right_shift", "bitwise_right_shift"},
    {"true_divide", "divide"}};

}  // namespace abreast::detail
