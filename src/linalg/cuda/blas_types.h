#pragma once

#include <cublas_v2.h>

#include <complex>

#include "linalg/tasks.h"
#include "support/fail.h"

// What cuBLAS, cuBLASLt and cuSOLVER call our types.
namespace abreast::detail {

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Error::Kind::memory : Error::Kind::device,
       "cuBLAS: {}", cublasGetStatusString(status));
}

inline bool is_single(DType dtype) { return real_type(dtype) == DType::float32; }

inline cudaDataType data_type(DType dtype) {
  if (is_complex(dtype)) return is_single(dtype) ? CUDA_C_32F : CUDA_C_64F;
  return is_single(dtype) ? CUDA_R_32F : CUDA_R_64F;
}

inline cublasComputeType_t compute_type(DType dtype) {
  return is_single(dtype) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
}

inline cublasOperation_t flag(const BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/// Of 0 or 1. A complex number starts with its real part, so the same serve real types.
inline const void* address_of_factor(int factor, DType dtype) {
  static constexpr std::complex<float> singles[] = {0, 1};
  static constexpr std::complex<double> doubles[] = {0, 1};
  return is_single(dtype) ? static_cast<const void*>(&singles[factor]) : &doubles[factor];
}

}  // namespace abreast::detail
