#pragma once

#include <string>

#include "abreast/array.h"

namespace abreast::cli {

/// Nested lists, with the fewest digits that give each number back. A long array shows only its
/// edges, and then its shape and dtype too.
std::string format_array(const Array& x);

}  // namespace abreast::cli
