#pragma once

// Nothing under kernels/ includes a standard header: NVRTC compiles this same text for every
// generated kernel, and standard headers would make that ten times slower.

namespace abreast::kernels {

template <class T>
struct Complex {
#ifdef __CUDACC_RTC__
  alignas(2 * sizeof(T))  // one wide load; a host program's complex numbers may be less aligned
#endif
      T re;
  T im;

  Complex() = default;
  explicit Complex(T real, T imaginary = 0) : re(real), im(imaginary) {}
};

// The element types, under the names that `DType` gives them.
using boolean = bool;
using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned;
using uint64 = unsigned long long;
using float32 = float;
using float64 = double;
using complex64 = Complex<float>;
using complex128 = Complex<double>;

/// Kinds of element type, as bits: boolean, integer, real float, complex.
enum Kinds : uint8 { B = 1, I = 2, F = 4, C = 8 };

template <class T>
inline constexpr Kinds kind_of = I;
template <>
inline constexpr Kinds kind_of<bool> = B;
template <>
inline constexpr Kinds kind_of<float> = F;
template <>
inline constexpr Kinds kind_of<double> = F;
template <class T>
inline constexpr Kinds kind_of<Complex<T>> = C;

template <bool condition, class Yes, class No>
struct Choice {
  using Type = Yes;
};
template <class Yes, class No>
struct Choice<false, Yes, No> {
  using Type = No;
};
template <bool condition, class Yes, class No>
using Choose = typename Choice<condition, Yes, No>::Type;

template <class T>
using Real = Choose<kind_of<T> == C, Choose<sizeof(T) == 8, float, double>, T>;

/// The unsigned type in which arithmetic on the integer `T` wraps round with defined behaviour.
template <class T>
using Wrapping = Choose<sizeof(T) == 8, uint64, uint32>;

template <class T>
inline constexpr bool is_signed = T(-1) < T(0);
template <class T>
inline constexpr T largest = T(~uint64(0) >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));
template <class T>
inline constexpr T smallest = T(~largest<T>);

template <class T>
Real<T> real_part(T a) {
  if constexpr (kind_of<T> == C) {
    return a.re;
  } else {
    return a;
  }
}

template <class T>
Real<T> imaginary_part([[maybe_unused]] T a) {
  if constexpr (kind_of<T> == C) {
    return a.im;
  } else {
    return 0;
  }
}

/// Processors disagree on floats that an integer cannot hold, so here they saturate.
template <class To, class From>
To convert(From a) {
  if constexpr (kind_of<To> == C) {
    return To(convert<Real<To>>(real_part(a)), convert<Real<To>>(imaginary_part(a)));
  } else if constexpr (kind_of<To> == B) {
    return real_part(a) != Real<From>(0) || imaginary_part(a) != Real<From>(0);
  } else if constexpr (kind_of<From> == C) {
    return convert<To>(a.re);
  } else if constexpr (kind_of<To> == I && kind_of<From> == F) {
    if (a >= From(largest<To>)) return largest<To>;
    if (a <= From(smallest<To>)) return smallest<To>;
    return a == a ? To(a) : To(0);  // NOLINT(misc-redundant-expression): false for NaN
  } else {
    return To(a);
  }
}

}  // namespace abreast::kernels
