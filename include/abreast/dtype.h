#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace abreast {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  complex64,
  complex128,
};

inline constexpr int dtype_count = static_cast<int>(DType::complex128) + 1;

constexpr bool is_signed_integer(DType t) { return t >= DType::int8 && t <= DType::int64; }
constexpr bool is_unsigned_integer(DType t) { return t >= DType::uint8 && t <= DType::uint64; }
constexpr bool is_integer(DType t) { return is_signed_integer(t) || is_unsigned_integer(t); }
constexpr bool is_real_floating(DType t) { return t == DType::float32 || t == DType::float64; }
constexpr bool is_complex(DType t) { return t >= DType::complex64; }
constexpr bool is_floating(DType t) { return t >= DType::float32; }

namespace detail {
inline constexpr std::int8_t itemsizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16};
}

constexpr std::int64_t itemsize(DType t) { return detail::itemsizes[static_cast<int>(t)]; }

/// The type of a complex number's parts; other types are returned as they are.
constexpr DType real_type(DType t) {
  if (!is_complex(t)) return t;
  return t == DType::complex64 ? DType::float32 : DType::float64;
}

/// NumPy's name: "bool", "int32", "complex64".
std::string_view to_string(DType t);

/// The type in which two arrays are combined, by NumPy's rules.
DType result_type(DType a, DType b);

/// A C++ type that an array can hold.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) ||
                  std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::is_same_v<T, bool>) return DType::boolean;
  auto t = DType::complex64;
  if (std::is_floating_point_v<T>) t = DType::float32;
  if (std::is_integral_v<T>) t = std::is_signed_v<T> ? DType::int8 : DType::uint8;
  while (itemsize(t) != sizeof(T)) t = static_cast<DType>(static_cast<int>(t) + 1);
  return t;
}();

}  // namespace abreast
