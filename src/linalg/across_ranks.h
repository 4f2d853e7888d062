#pragma once

#include "abreast/array.h"

namespace abreast::detail {

/// The product of two matrices, of which one or both span ranks.
Array product_across_ranks(const Array& a, const Array& b);

}  // namespace abreast::detail
