#pragma once

#include "kernels/numbers.h"

// The C maths library under one name for float and double, on the host and on the GPU.
namespace abreast::kernels::math {

#ifdef __CUDACC_RTC__
#define ABREAST_LIBM(name) ::name
#else
#define ABREAST_LIBM(name) __builtin_##name
#endif

#define ABREAST_UNARY(name)                                       \
  inline float name(float a) { return ABREAST_LIBM(name##f)(a); } \
  inline double name(double a) { return ABREAST_LIBM(name)(a); }
#define ABREAST_BINARY(name)                                                  \
  inline float name(float a, float b) { return ABREAST_LIBM(name##f)(a, b); } \
  inline double name(double a, double b) { return ABREAST_LIBM(name)(a, b); }
// Integers are round already.
#define ABREAST_ROUNDING(name) \
  ABREAST_UNARY(name)          \
  template <class T>           \
  T name(T a) {                \
    return a;                  \
  }

ABREAST_ROUNDING(floor)
ABREAST_ROUNDING(ceil)
ABREAST_ROUNDING(trunc)
ABREAST_ROUNDING(rint)
ABREAST_UNARY(fabs)
ABREAST_UNARY(sqrt)
ABREAST_UNARY(exp)
ABREAST_UNARY(expm1)
ABREAST_UNARY(log)
ABREAST_UNARY(log1p)
ABREAST_UNARY(log2)
ABREAST_UNARY(log10)
ABREAST_UNARY(sin)
ABREAST_UNARY(cos)
ABREAST_UNARY(tan)
ABREAST_UNARY(asin)
ABREAST_UNARY(acos)
ABREAST_UNARY(atan)
ABREAST_UNARY(sinh)
ABREAST_UNARY(cosh)
ABREAST_UNARY(tanh)
ABREAST_UNARY(asinh)
ABREAST_UNARY(acosh)
ABREAST_UNARY(atanh)
ABREAST_BINARY(atan2)
ABREAST_BINARY(copysign)
ABREAST_BINARY(fmod)
ABREAST_BINARY(hypot)
ABREAST_BINARY(pow)

inline float fma(float a, float b, float c) { return ABREAST_LIBM(fmaf)(a, b, c); }
inline double fma(double a, double b, double c) { return ABREAST_LIBM(fma)(a, b, c); }

#undef ABREAST_ROUNDING
#undef ABREAST_BINARY
#undef ABREAST_UNARY
#undef ABREAST_LIBM

}  // namespace abreast::kernels::math
