#pragma once

// Short transforms in a thread's registers. Only NVRTC compiles this file.

#include "kernels/arithmetic.h"

namespace abreast::kernels {

/// Contracted, unlike the product that users get.
template <class T>
__forceinline__ Complex<T> turned(Complex<T> a, Complex<T> by) {
  return Complex<T>(math::fma(a.re, by.re, -a.im * by.im), math::fma(a.re, by.im, a.im * by.re));
}

/// The cosine of so many parts of a full turn.
constexpr double cosine_of_turn(int parts, int whole) {
  parts %= whole;
  if (2 * parts > whole) parts = whole - parts;
  if (4 * parts > whole) return -cosine_of_turn(whole - 2 * parts, 2 * whole);
  // The series are accurate to the last bit only up to an eighth of a turn.
  const bool by_sine = 8 * parts > whole;
  const double x = 1.5707963267948966192 * (by_sine ? whole - 4 * parts : 4 * parts) / whole;
  double sum = 1;
  for (int n = by_sine ? 21 : 20; n > 1; n -= 2) sum = 1 - sum * x * x / (n * (n - 1));
  return by_sine ? x * sum : sum;
}

/// exp(-2πik/n)
template <class T, int n>
struct Roots {
  T re[n] = {};
  T im[n] = {};

  constexpr Roots() {
    for (int k = 0; k < n; ++k) {
      re[k] = T(cosine_of_turn(k, n));
      im[k] = T(cosine_of_turn(4 * k + n, 4 * n));
    }
  }
};

constexpr int first_factor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  int factor = 2;
  while (n % factor != 0) ++factor;
  return factor;
}

template <class T, int n>
__forceinline__ void transform_odd_prime(Complex<T> (&v)[n]) {
  constexpr Roots<T, n> roots;
  Complex<T> sums[n / 2];
  Complex<T> differences[n / 2];
  const Complex<T> first = v[0];
#pragma unroll
  for (int j = 0; j < n / 2; ++j) {
    sums[j] = v[j + 1] + v[n - 1 - j];
    differences[j] = v[j + 1] - v[n - 1 - j];
    v[0] = v[0] + sums[j];
  }
#pragma unroll
  for (int k = 1; k <= n / 2; ++k) {
    Complex<T> even = first;
    Complex<T> odd(-T(0), -T(0));
#pragma unroll
    for (int j = 0; j < n / 2; ++j) {
      const T re = roots.re[(j + 1) * k % n];
      const T im = roots.im[(j + 1) * k % n];
      even = Complex<T>(math::fma(re, sums[j].re, even.re), math::fma(re, sums[j].im, even.im));
      odd = Complex<T>(math::fma(-im, differences[j].im, odd.re),
                       math::fma(im, differences[j].re, odd.im));
    }
    v[k] = even + odd;
    v[n - k] = even - odd;
  }
}

/// The forward transform.
template <class T, int n>
__forceinline__ void transform_registers(Complex<T> (&v)[n]) {
  constexpr int p = first_factor(n);
  constexpr int q = n / p;
  if constexpr (n == 2) {
    const Complex<T> first = v[0];
    v[0] = first + v[1];
    v[1] = first - v[1];
  } else if constexpr (q == 1) {
    transform_odd_prime(v);
  } else {
    constexpr Roots<T, n> roots;
    Complex<T> middle[p][q];
#pragma unroll
    for (int j = 0; j < q; ++j) {
      Complex<T> part[p];
#pragma unroll
      for (int i = 0; i < p; ++i) part[i] = v[i * q + j];
      transform_registers(part);
#pragma unroll
      for (int i = 0; i < p; ++i) {
        middle[i][j] = i * j == 0 ? part[i]
                       : 4 * i * j == n
                           ? Complex<T>(part[i].im, -part[i].re)
                           : turned(part[i], Complex<T>(roots.re[i * j], roots.im[i * j]));
      }
    }
#pragma unroll
    for (int i = 0; i < p; ++i) {
      transform_registers(middle[i]);
#pragma unroll
      for (int j = 0; j < q; ++j) v[i + p * j] = middle[i][j];
    }
  }
}

}  // namespace abreast::kernels
