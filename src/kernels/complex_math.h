#pragma once

#include "kernels/arithmetic.h"

// Elementary functions of complex numbers, built on the real ones.
namespace abreast::kernels::math {

template <class T>
Complex<T> rint(Complex<T> z) {
  return Complex<T>(rint(z.re), rint(z.im));
}

template <class T>
Complex<T> sqrt(Complex<T> z) {
  if (is_infinite(z.im)) return Complex<T>(fabs(z.im), z.im);
  if (z == Complex<T>(0)) return Complex<T>(0, z.im);
  // Powers of four keep the sum below from overflowing, or from losing subnormal digits.
  const bool large = fabs(z.re) + fabs(z.im) > 1;
  const T scale = large ? T(0x1p-2) : T(0x1p60);
  const Complex<T> w(z.re * scale, z.im * scale);
  const T major = sqrt((fabs(w.re) + magnitude(w)) / 2) * (large ? T(2) : T(0x1p-30));
  const T minor = fabs(z.im) / (2 * major);
  return z.re >= 0 ? Complex<T>(major, copysign(minor, z.im))
                   : Complex<T>(minor, copysign(major, z.im));
}

/// `size * unit`, where a zero `unit` stays zero even if `size` has overflowed.
template <class T>
T scale_unit(T size, T unit) {
  return unit == 0 ? copysign(T(1), size) * unit : size * unit;
}

template <class T>
Complex<T> exp(Complex<T> z) {
  const T size = exp(z.re);
  return Complex<T>(size * cos(z.im), scale_unit(size, sin(z.im)));
}

template <class T>
Complex<T> log(Complex<T> z) {
  const T length = magnitude(z);
  const bool near_circle = length > T(0.5) && length < 2;
  const T re = near_circle ? log1p((z.re - 1) * (z.re + 1) + z.im * z.im) / 2 : log(length);
  return Complex<T>(re, atan2(z.im, z.re));
}

template <class T>
Complex<T> log_in_base(Complex<T> z, T log_of_e) {
  const Complex<T> natural = log(z);
  return Complex<T>(natural.re * log_of_e, natural.im * log_of_e);
}
template <class T>
Complex<T> log2(Complex<T> z) {
  return log_in_base(z, T(1.4426950408889634074));  // NOLINT(modernize-use-std-numbers)
}
template <class T>
Complex<T> log10(Complex<T> z) {
  return log_in_base(z, T(0.4342944819032518277));  // NOLINT(modernize-use-std-numbers)
}

template <class T>
Complex<T> sinh(Complex<T> z) {
  return Complex<T>(sinh(z.re) * cos(z.im), scale_unit(cosh(z.re), sin(z.im)));
}

template <class T>
Complex<T> cosh(Complex<T> z) {
  return Complex<T>(cosh(z.re) * cos(z.im), scale_unit(sinh(z.re), sin(z.im)));
}

/// Kahan's form, which does not cancel near the poles.
template <class T>
Complex<T> tanh(Complex<T> z) {
  if (fabs(z.re) > 20) {
    return Complex<T>(copysign(T(1), z.re), 4 * sin(z.im) * cos(z.im) * exp(-2 * fabs(z.re)));
  }
  const T tangent = tan(z.im);
  const T secant_squared = 1 + tangent * tangent;
  const T s = sinh(z.re);
  const T divisor = 1 + secant_squared * s * s;
  return Complex<T>(secant_squared * cosh(z.re) * s / divisor, tangent / divisor);
}

template <class T>
Complex<T> times_i(Complex<T> z) {
  return Complex<T>(-z.im, z.re);
}
template <class T>
Complex<T> sin(Complex<T> z) {
  return -times_i(sinh(times_i(z)));
}
template <class T>
Complex<T> cos(Complex<T> z) {
  return cosh(times_i(z));
}
template <class T>
Complex<T> tan(Complex<T> z) {
  return -times_i(tanh(times_i(z)));
}

/// Integers and complex numbers. A negative integer exponent is refused before it gets here.
template <class T>
T pow(T a, T b) {
  if constexpr (kind_of<T> == I) {
    return power_by_squaring(a, uint64(b));
  } else {
    if (b.im == 0 && b.re == trunc(b.re) && fabs(b.re) < 100) {
      const T power = power_by_squaring(a, uint64(fabs(b.re)));
      return b.re < 0 ? T(1) / power : power;
    }
    if (a == T(0) && b.re > 0) return a;
    return exp(b * log(a));
  }
}

}  // namespace abreast::kernels::math
