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
#define ABREAST_SLEEF_FLOAT(name) Sleef_##name##f16_u10avx512f
#define ABREAST_SLEEF_DOUBLE(name) Sleef_##name##d8_u10avx512f
#elif defined(__AVX2__)
#define ABREAST_VECTOR_BYTES 32
#define ABREAST_SLEEF_FLOAT(name) Sleef_##name##f8_u10avx2
#define ABREAST_SLEEF_DOUBLE(name) Sleef_##name##d4_u10avx2
#else
#define ABREAST_VECTOR_BYTES 16
#define ABREAST_SLEEF_FLOAT(name) Sleef_##name##f4_u10
#define ABREAST_SLEEF_DOUBLE(name) Sleef_##name##d2_u10
#endif

namespace abreast::kernels {

using Floats = float __attribute__((vector_size(ABREAST_VECTOR_BYTES)));
using Doubles = double __attribute__((vector_size(ABREAST_VECTOR_BYTES)));

/// `Vectorised<op::exp>::apply` takes vectors. It is empty for operations that need no help.
template <class Operation>
struct Vectorised {};

#define ABREAST_VECTORISED(name, early)                                  \
  template <>                                                            \
  struct Vectorised<op::name> {                                          \
    /* Whether SLEEF may return infinity for a result that is finite. */ \
    static constexpr bool overflows_early = early;                       \
    template <class... More>                                             \
    static Floats apply(Floats a, More... more) {                        \
      return ABREAST_SLEEF_FLOAT(name)(a, more...);                      \
    }                                                                    \
    template <class... More>                                             \
    static Doubles apply(Doubles a, More... more) {                      \
      return ABREAST_SLEEF_DOUBLE(name)(a, more...);                     \
    }                                                                    \
  };

ABREAST_VECTORISED(log, false)
ABREAST_VECTORISED(log2, false)
ABREAST_VECTORISED(log10, false)
ABREAST_VECTORISED(sin, false)
ABREAST_VECTORISED(cos, false)
ABREAST_VECTORISED(tan, false)
ABREAST_VECTORISED(asin, false)
ABREAST_VECTORISED(acos, false)
ABREAST_VECTORISED(atan, false)
ABREAST_VECTORISED(atan2, false)
ABREAST_VECTORISED(tanh, false)
ABREAST_VECTORISED(atanh, false)
ABREAST_VECTORISED(exp, true)
ABREAST_VECTORISED(expm1, true)
ABREAST_VECTORISED(log1p, true)
ABREAST_VECTORISED(pow, true)
ABREAST_VECTORISED(sinh, true)
ABREAST_VECTORISED(cosh, true)
ABREAST_VECTORISED(asinh, true)
ABREAST_VECTORISED(acosh, true)

#undef ABREAST_VECTORISED

}  // namespace abreast::kernels
