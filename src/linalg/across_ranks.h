#pragma once

#include <optional>

#include "abreast/array.h"

namespace abreast::detail {

/// The product of two matrices, if it needs more than each rank's own rows of the first.
std::optional<Array> product_across_ranks(const Array& a, const Array& b);

}  // namespace abreast::detail
