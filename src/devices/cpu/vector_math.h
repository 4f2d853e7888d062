#pragma once

// SLEEF's elementary functions, at the vector width that the including file is built for.
// Compilers do not vectorise calls of the C maths library, so these stand in for some bodies of
// elementwise.def. All are within one unit in the last place.

#include "kernels/operations.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif
#include <sleef.h>

#if defined(__AVX512F__)
#define ABREAST_VECTOR_BYTES 64
#define ABREAST_SLEEF_FLOAT(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define ABREAST_SLEEF_DOUBLE(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif defined(__AVX2__)
#define ABREAST_VECTOR_BYTES 32
#define ABREAST_SLEEF_FLOAT(name, ulp) Sleef_##name##f8_##ulp##avx2
#define ABREAST_SLEEF_DOUBLE(name, ulp) Sleef_##name##d4_##ulp##avx2
#else
#define ABREAST_VECTOR_BYTES 16
#define ABREAST_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp
#define ABREAST_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp
#endif

namespace abreast::kernels {

using Floats = float __attribute__((vector_size(ABREAST_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(ABREAST_VECTOR_BYTES)));

/// `Vectorised<op::exp>::apply` takes vectors. It is empty for operations that need no help.
template <class Operation>
struct Vectorised {};

#define ABREAST_VECTORISED(name, ulp)                     \
  template <>                                             \
  struct Vectorised<op::name> {                           \
    template <class... More>                              \
    static Floats apply(Floats a, More... more) {         \
      return ABREAST_SLEEF_FLOAT(name, ulp)(a, more...);  \
    }                                                     \
    template <class... More>                              \
    static Doubles apply(Doubles a, More... more) {       \
      return ABREAST_SLEEF_DOUBLE(name, ulp)(a, more...); \
    }                                                     \
    using Exists = void;                                  \
  };

// sinh, cosh, asinh, acosh and log1p are left out: SLEEF's overflow before the true values do.
ABREAST_VECTORISED(exp, u10)
ABREAST_VECTORISED(expm1, u10)
ABREAST_VECTORISED(log, u10)
ABREAST_VECTORISED(log2, u10)
ABREAST_VECTORISED(log10, u10)
ABREAST_VECTORISED(pow, u10)
ABREAST_VECTORISED(sin, u10)
ABREAST_VECTORISED(cos, u10)
ABREAST_VECTORISED(tan, u10)
ABREAST_VECTORISED(asin, u10)
ABREAST_VECTORISED(acos, u10)
ABREAST_VECTORISED(atan, u10)
ABREAST_VECTORISED(atan2, u10)
ABREAST_VECTORISED(tanh, u10)
ABREAST_VECTORISED(atanh, u10)

#undef ABREAST_VECTORISED

}  // namespace abreast::kernels
