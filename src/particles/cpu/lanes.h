#pragma once

#include "particles/kernels/laws.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// Vectors of the width that the including file is built for.
namespace abreast::kernels {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T, int count>
struct VectorOf {
  using Type [[gnu::vector_size(count * sizeof(T))]] = T;
};
template <class T>
inline constexpr int lane_count = vector_bytes / sizeof(T);
template <class T, int count = lane_count<T>>
using Vector = typename VectorOf<T, count>::Type;

template <int... i>
struct Indices {};
template <int count, int... i>
auto count_to() {
  if constexpr (count == 0) {
    return Indices<i...>();
  } else {
    return count_to<count - 1, count - 1, i...>();
  }
}

/// Lanes `first`, `first + step`, ... of two vectors that are laid end to end.
template <int first, int step, class V, int... i>
auto pick(V a, V b, Indices<i...>) {
  return __builtin_shufflevector(a, b, (first + step * i)...);
}

template <class V>
V load(const void* from) {
  V lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class T>
Vector<T> lane_numbers() {
  Vector<T> numbers;
  for (int k = 0; k < lane_count<T>; ++k) numbers[k] = T(k);
  return numbers;
}

template <class V>
auto sum_of(V lanes) {
  if constexpr (constexpr int half = sizeof lanes / sizeof lanes[0] / 2; half == 1) {
    return lanes[0] + lanes[1];
  } else {
    return sum_of(pick<0, 1>(lanes, lanes, count_to<half>()) +
                  pick<half, 1>(lanes, lanes, count_to<half>()));
  }
}

template <class T>
Quad<Vector<T>> in_all_lanes(const Quad<T>& q) {
  const Vector<T> zero = {};
  return {q.x - zero, q.y - zero, q.z - zero, q.w - zero};
}

/// `count` numbers from number `first` on, of the quads that `row` picks.
template <int first, int count, class T, class Row>
[[gnu::always_inline]] inline Vector<T, count> joined(const Quad<T>* quads, Row row) {
  if constexpr (count <= 4) {
    return load<Vector<T, count>>(reinterpret_cast<const T*>(quads + row(first / 4)) + first % 4);
  } else {
    return pick<0, 1>(joined<first, count / 2>(quads, row),
                      joined<first + count / 2, count / 2>(quads, row), count_to<count>());
  }
}

/// Has `quads[row(k)]` in lane k. Whole quads and shuffles are quicker than gather instructions.
template <class T, class Row>
[[gnu::always_inline]] inline Quad<Vector<T>> gather(const Quad<T>* quads, Row row) {
  constexpr int count = lane_count<T>;
  const auto even = [](auto a, auto b) { return pick<0, 2>(a, b, count_to<count>()); };
  const auto odd = [](auto a, auto b) { return pick<1, 2>(a, b, count_to<count>()); };
  const Vector<T> a = joined<0, count>(quads, row);
  const Vector<T> b = joined<count, count>(quads, row);
  const Vector<T> c = joined<2 * count, count>(quads, row);
  const Vector<T> d = joined<3 * count, count>(quads, row);
  return {even(even(a, b), even(c, d)), even(odd(a, b), odd(c, d)), odd(even(a, b), even(c, d)),
          odd(odd(a, b), odd(c, d))};
}

/// Writes those `rows` whose lane of `a` is less than that of `b`, and perhaps others after them.
template <class T>
int keep_where_less(uint32* to, const uint32* rows, Vector<T> a, Vector<T> b) {
#ifdef __AVX512F__
  using Rows = Vector<uint32, lane_count<T>>;
  const auto keep = [&](auto mask, auto kept) {
    __builtin_memcpy(to, &kept, sizeof kept);
    return __builtin_popcount(mask);
  };
  if constexpr (sizeof(T) == 4) {
    const __mmask16 mask = _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
    return keep(mask, _mm512_maskz_compress_epi32(mask, __m512i(load<Rows>(rows))));
  } else {
    const __mmask8 mask = _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
    return keep(mask, _mm256_maskz_compress_epi32(mask, __m256i(load<Rows>(rows))));
  }
#else
  const auto is_less = a < b;
  int count = 0;
  for (int k = 0; k < lane_count<T>; ++k) {
    to[count] = rows[k];
    count -= int(is_less[k]);
  }
  return count;
#endif
}

template <class V>
struct Lanes {
  using T = Choose<sizeof(V{}[0]) == 4, float, double>;

  static V reciprocal(V a) { return 1 / a; }

  static V sqrt(V a) {
    for (int k = 0; k < lane_count<T>; ++k) a[k] = math::sqrt(a[k]);
    return a;
  }

  /// Within two units in the last place. `lesser` drops the NaN of a correction at 0 or infinity.
  static V rsqrt(V a) {
    [[maybe_unused]] const auto refined = [&](V y) {
      return y + (T(0.5) * y) * lesser(1 - (a * y) * y, 1 - V());
    };
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) {
      return refined(_mm512_maskz_rsqrt14_ps(0xffff, a));
    } else {
      return refined(refined(_mm512_maskz_rsqrt14_pd(0xff, a)));
    }
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 4) return refined(_mm256_rsqrt_ps(a));
#endif
    return 1 / sqrt(a);
  }

  /// The cube of that, in fewer steps.
  static V rsqrt_cubed(V a) {
#ifdef __AVX512F__
    if constexpr (sizeof(T) == 4) {
      const V y = _mm512_maskz_rsqrt14_ps(0xffff, a);
      const V square = y * y;
      return (square * y) * lesser(T(2.5) - T(1.5) * a * square, 2 - V());
    }
#endif
    const V y = rsqrt(a);
    return y * y * y;
  }

  /// Any other operation, by the tile loop that a law's helper lists at `place`.
  template <class Operation, class... More>
  static V apply(const void* helper, int place, V a, More... more) {
    using Loop = void (*)(void*, const void* const*, long);
    const void* const inputs[] = {&a, &more...};
    V result;
    static_cast<const Loop*>(helper)[place](&result, inputs, lane_count<T>);
    return result;
  }
};

}  // namespace abreast::kernels
