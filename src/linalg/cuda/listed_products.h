#pragma once

#include "devices/cuda/cuda_device.h"
#include "linalg/tasks.h"

namespace abreast::detail {

/// Runs products like `like`, whose addresses are listed in a table: all first factors, then the
/// second, then the results. All are multiples of `alignment`. Returns false if this cuBLASLt has
/// no kernel for them.
///
/// cuBLAS's own call for such lists knows nothing of their alignment, and is 30% slower.
bool try_listed_products(const ProductBatch& like, Address table, int count, Index alignment,
                         const CudaDevice::Turn& turn);

}  // namespace abreast::detail
