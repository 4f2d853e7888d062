#pragma once

#include "abreast/custom_kernel.h"
#include "translation.h"

struct abreast_kernel {  // NOLINT(readability-identifier-naming)
  abreast::CustomKernel kernel;
};

namespace abreast::c {

inline const CustomKernel& of(const abreast_kernel* kernel) {
  return required(kernel, "the kernel")->kernel;
}

inline Scalar kernel_number(const abreast_array* x) {
  const Scalar* number = operand(x).scalar();
  if (number == nullptr) throw Misuse("the kernel takes a number here, not an array");
  return number->typed_as(number->dtype());
}

}  // namespace abreast::c
