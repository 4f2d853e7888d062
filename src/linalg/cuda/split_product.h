#pragma once

#include "devices/cuda/cuda_device.h"
#include "linalg/tasks.h"

// Large float32 products on tensor cores, from inputs that are split into two float16 parts.
namespace abreast::detail {

/// By the sizes and the card.
bool is_worth_splitting(const ProductBatch& products, const CudaDevice::Turn& turn);

/// Looks at the factors of one member, and returns false if cuBLAS's own float32 product might be
/// more accurate on them, or if there is no room for the parts.
bool try_split_product(const ProductBatch& products, Index member, const CudaDevice::Turn& turn);

}  // namespace abreast::detail
