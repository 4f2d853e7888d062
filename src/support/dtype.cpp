#include "abreast/dtype.h"

#include <algorithm>
#include <array>

namespace abreast {

std::string_view to_string(DType t) {
  static constexpr std::array<std::string_view, dtype_count> names = {
      "bool",   "int8",   "int16",   "int32",   "int64",     "uint8",     "uint16",
      "uint32", "uint64", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<std::size_t>(t)];
}

DType result_type(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == DType::boolean) return b;
  if (is_floating(b)) {
    const bool a_fits_single = is_floating(a) ? real_type(a) == DType::float32 : itemsize(a) <= 2;
    if (a_fits_single) return b;
    return is_complex(b) ? DType::complex128 : DType::float64;
  }
  if (is_signed_integer(a) == is_signed_integer(b)) return b;
  // `b` is unsigned: only a signed type of twice its size holds it.
  if (b == DType::uint64) return DType::float64;
  const int size_step = static_cast<int>(b) - static_cast<int>(DType::uint8);
  return std::max(a, static_cast<DType>(static_cast<int>(DType::int16) + size_step));
}

}  // namespace abreast
