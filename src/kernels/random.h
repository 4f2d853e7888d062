#pragma once

#include "kernels/real_math.h"

// Random numbers from exact operations alone, so that they have the same bits on every device.
// Nothing here branches, so that loops over it become vector code.
// NOLINTBEGIN(modernize-use-std-numbers): there is no standard header here
namespace abreast::kernels {

template <class To, class From>
To with_bits_of(From from) {
  To to;
#ifdef __CUDACC_RTC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

/// 128 random bits, which travel between instructions as the one dtype of that size.
using Block = complex128;

inline Block block_of(uint64 first, uint64 second) {
  return Block(with_bits_of<double>(first), with_bits_of<double>(second));
}
inline uint64 half_of(Block block, int half) {
  return with_bits_of<uint64>(half == 0 ? block.re : block.im);
}

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), on several counters side by side. A word is
/// the lower 32 bits of a number or of each lane of a vector, and `multiply` gives all 64 of a
/// product.
template <class Word, int count, class Multiply>
void scramble(uint64 key, Word (&counters)[count][4], Multiply multiply) {
  for (uint32 round = 0; round < 10; ++round) {
    for (Word(&words)[4] : counters) {
      const auto first = multiply(words[0], 0xd2511f53);
      const auto second = multiply(words[2], 0xcd9e8d57);
      words[0] = Word(second >> 32) ^ (words[1] ^ (uint32(key) + round * 0x9e3779b9));
      words[1] = Word(second);
      words[2] = Word(first >> 32) ^ (words[3] ^ (uint32(key >> 32) + round * 0xbb67ae85));
      words[3] = Word(first);
    }
  }
}

inline uint64 whole_product(uint32 a, uint32 b) {
#ifdef __CUDACC_RTC__
  // The plain expression gets one more instruction, which adds zero.
  uint64 product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return uint64(a) * b;
#endif
}

/// The counter is the two halves of `path`, and then the lower halves of `turn` and `slot`.
inline Block philox(uint64 key, int64 path, int64 turn, int64 slot) {
  uint32 words[1][4] = {{uint32(path), uint32(uint64(path) >> 32), uint32(turn), uint32(slot)}};
  scramble(key, words, whole_product);
  return block_of(words[0][0] | uint64(words[0][1]) << 32, words[0][2] | uint64(words[0][3]) << 32);
}

/// Inverts some bits for each odd path.
inline Block mirror(Block block, int64 path, uint64 first, uint64 second) {
  const uint64 is_odd = 0 - (uint64(path) & 1);
  return block_of(half_of(block, 0) ^ (first & is_odd), half_of(block, 1) ^ (second & is_odd));
}

template <class T>
inline constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;
template <class T>
inline constexpr T unit_in_last_place = T(sizeof(T) == 4 ? 0x1p-23 : 0x1p-52);

/// From 1 up to 2, with the leading bits of `bits` behind the point.
template <class T>
T from_one_to_two(uint64 bits) {
  const auto fraction = Wrapping<T>(bits >> (64 - fraction_bits<T>));
  return with_bits_of<T>(fraction | with_bits_of<Wrapping<T>>(T(1)));
}

/// The middles of equal parts, so inverted bits give exactly 1 - u.
template <class T>
T uniform_of(uint64 bits) {
  return from_one_to_two<T>(bits) - (1 - unit_in_last_place<T> / 2);
}

template <class T>
T polynomial(T /*x*/, double constant) {
  return T(constant);
}
/// The lowest power comes first.
template <class T, class... Higher>
T polynomial(T x, double constant, double next, Higher... higher) {
  return math::fma(polynomial(x, next, higher...), x, T(constant));
}

/// -log(u), where u has the leading `count` bits behind its point, and then a 1. Small u keep more
/// bits than `uniform_of` gives them, which makes the tail long.
template <class T, int count>
T exponential_of(uint64 bits) {
  using Word = Wrapping<T>;
  constexpr int digits = fraction_bits<T>;
  constexpr Word last = Word(1) << (2 * digits - count - 1);
  const Word one = with_bits_of<Word>(T(1));
  const Word rest = (Word(bits << digits >> (64 - digits)) & (0 - last)) | (one | last);
  const T u = math::fma(with_bits_of<T>(rest), unit_in_last_place<T>,
                        from_one_to_two<T>(bits) - (1 + unit_in_last_place<T>));

  // u = (1 + f) / 2^k, with 1 + f between the roots of 1/2 and 2.
  const Word below_root_of_two = with_bits_of<Word>(T(0x1.6a09e667f3bcdp0)) - with_bits_of<Word>(u);
  const Word k = below_root_of_two >> digits;
  const T f = with_bits_of<T>(with_bits_of<Word>(u) + (k << digits)) - 1;
  const T halvings =
      with_bits_of<T>((one + (Word(digits) << digits)) | k) - 1 / unit_in_last_place<T>;

  // The polynomials here and below are Chebyshev fits.
  T logarithm = 0;
  if constexpr (sizeof(T) == 4) {
    logarithm = math::fma(f * f,
                          polynomial(f, -0.49999997, 0.3333367, -0.25001147, 0.1997205, -0.16588488,
                                     0.14834787, -0.14159647, 0.087872654),
                          f);
  } else {
    const T s = f / (2 + f);
    logarithm = s * polynomial(s * s, 2, 0.666666666666667, 0.39999999999899505,
                               0.28571428625975487, 0.2222221113479508, 0.18182889125261723,
                               0.15331721600556042, 0.14616449685043406);
  }
  return math::fma(halvings, T(0x1.62e42fefa39efp-1), -logarithm);
}

/// The correctly rounded root of 0, or of a number far from the limits of its type.
template <class T>
T root_of_moderate(T a) {
#ifdef __CUDACC_RTC__
  // The steps of CUDA's own, without its branch for other numbers.
  if constexpr (sizeof(T) == 4) {
    T inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(a + 0x1p-100F));
    const T root = a * inverse;
    return math::fma(math::fma(-root, root, a), inverse / 2, root);
  }
#endif
  return math::sqrt(a);
}

/// The bit of a half of a block that gives a pair of normals its sign.
template <class T>
inline constexpr uint64 sign_of_normals = uint64(1) << (sizeof(T) == 4 ? 23 : 63);

// A block gives two float64, or each of its halves two float32.

template <class T, int half>
Complex<T> uniforms(Block block) {
  const uint64 bits = half_of(block, half);
  return Complex<T>(uniform_of<T>(bits),
                    uniform_of<T>(sizeof(T) == 4 ? bits << 32 : half_of(block, 1)));
}

template <class T, int half>
Complex<T> exponentials(Block block) {
  const uint64 bits = half_of(block, half);
  return Complex<T>(
      exponential_of<T, 8 * sizeof(T)>(bits),
      exponential_of<T, 8 * sizeof(T)>(sizeof(T) == 4 ? bits << 32 : half_of(block, 1)));
}

/// Box and Muller's method. The radius has 40 or 64 bits, and so reaches 7.5 or 9.4.
template <class T, int half>
Complex<T> normals(Block block) {
  constexpr bool is_single = sizeof(T) == 4;
  const uint64 bits = half_of(block, half);
  const uint64 angle = is_single ? bits << 40 : half_of(block, 1);
  const T length = root_of_moderate(2 * exponential_of<T, (is_single ? 40 : 64)>(bits));
  const auto sign = Wrapping<T>((angle & uint64(1) << 63) >> (is_single ? 32 : 0));
  const T radius = with_bits_of<T>(with_bits_of<Wrapping<T>>(length) ^ sign);

  // In half turns, from -1/2 to 1/2. The sign gives the other half of the circle.
  const T h = uniform_of<T>(angle << 1) - T(0.5);
  const T square = h * h;

  const T sine =
      is_single ? polynomial(square, 3.1415927, -5.1677103, 2.5500774, -0.5982904, 0.07765591)
                : polynomial(square, 3.141592653589793, -5.167712780049969, 2.5501640398773007,
                             -0.5992645293189447, 0.0821458865731029, -0.007370430505916944,
                             0.0004662998161898394, -2.1903497074626018e-05, 7.697826768224191e-07);

  const T cosine =
      is_single ? polynomial(square, 0.99999994, -4.934793, 4.0584106, -1.3318729, 0.21968243)
                : polynomial(square, 1, -4.934802200544676, 4.058712126416497, -1.335262768843447,
                             0.23533063012953284, -0.025806888737002202, 0.0019295562724817132,
                             -0.00010456655338748738, 4.149564353942586e-06);
  return Complex<T>(radius * cosine, radius * (h * sine));
}

inline uint64 upper_half_of_product(uint64 a, uint64 b) {
  constexpr uint64 low = 0xffffffff;
  const uint64 first = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  const uint64 second = (a & low) * (b >> 32) + (first & low);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

/// One of `count` from `low` on. All 128 bits are used, so no count has a bias above 2^-64.
inline int64 integer(Block block, int64 low, uint64 count) {
  const uint64 middle = half_of(block, 0) * count;
  const uint64 carry = middle + upper_half_of_product(half_of(block, 1), count) < middle ? 1 : 0;
  return int64(uint64(low) + upper_half_of_product(half_of(block, 0), count) + carry);
}

}  // namespace abreast::kernels
// NOLINTEND(modernize-use-std-numbers)
