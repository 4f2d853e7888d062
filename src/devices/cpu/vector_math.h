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

template <>
struct Vectorised<op::log> {
  static constexpr bool overflows_early = false;

  static Floats apply(Floats a) { return ABREAST_SLEEF_FLOAT(log)(a); }

  /// Twice as fast as SLEEF's. With a = 2^k (1 + f) and s = f / (2 + f), it is k log 2 + 2 atanh s.
  static Doubles apply(Doubles a) {
    using Words = uint64 __attribute__((vector_size(ABREAST_VECTOR_BYTES)));
    constexpr uint64 root_of_half = 0x3fe6a09e667f3bcd;
    constexpr uint64 one = 0x3ff0000000000000;
    constexpr uint64 two_to_52 = 0x4330000000000000;
    const Words biased = (reinterpret_cast<Words>(a) + (one - root_of_half)) >> 52;
    const Doubles k = reinterpret_cast<Doubles>(biased | two_to_52) - (0x1p52 + 1023);
    const Doubles f =
        reinterpret_cast<Doubles>(reinterpret_cast<Words>(a) - (biased << 52) + one) - 1;
    const Doubles s = f / (2 + f);

    // The series of 2 atanh(s) / s - 2, in two halves that run side by side.
    const Doubles s2 = s * s;
    const Doubles s4 = s2 * s2;
    const Doubles odd = 2. / 3 + s4 * (2. / 7 + s4 * (2. / 11 + s4 * (2. / 15 + s4 * (2. / 19))));
    const Doubles even = 2. / 5 + s4 * (2. / 9 + s4 * (2. / 13 + s4 * (2. / 17 + s4 * (2. / 21))));
    const Doubles series = s2 * odd + s4 * even;

    // 2s = f - (1 - s) f² / 2. The terms that are exact, f and the head of k log 2, come last.
    constexpr double log2_head = 0x1.62e42fefa38p-1;  // NOLINT(modernize-use-std-numbers)
    constexpr double log2_tail = 0x1.ef35793c7673p-45;
    const Doubles half_square = 0.5 * f * f;
    const Doubles small = s * (half_square + series) + k * log2_tail - half_square;
    const Doubles result = small + f + k * log2_head;

    const auto is_normal = (a >= 0x1p-1022) & (a <= 0x1.fffffffffffffp1023);
    auto all_normal = is_normal[0];
    for (unsigned lane = 1; lane < sizeof a / sizeof a[0]; ++lane) all_normal &= is_normal[lane];
    return all_normal != 0 ? result : is_normal ? result : ABREAST_SLEEF_DOUBLE(log)(a);
  }
};

}  // namespace abreast::kernels
