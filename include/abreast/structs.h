#pragma once

#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>

#include "abreast/creation.h"
#include "abreast/sharing.h"

// An array of `n` structs is a uint8 array of the shape `(n, sizeof(struct))`, so it is split
// between structs. Custom kernels take it whole, and formulas take its fields.
namespace abreast {

namespace detail {
/// Throws unless `x` is a contiguous array of structs of this size.
void require_structs(const Array& x, Index struct_bytes, std::string_view name);
Array field(const Array& structs, Index struct_bytes, Index offset, DType dtype, Index extent);
}  // namespace detail

template <class T>
concept Struct = std::is_trivially_copyable_v<T> && std::is_class_v<T>;

/// A copy.
template <std::ranges::contiguous_range Range>
  requires Struct<std::ranges::range_value_t<Range>>
Array asarray_of_structs(const Range& structs) {
  const Index count = std::ranges::ssize(structs);
  constexpr Index bytes = sizeof(std::ranges::range_value_t<Range>);
  return asarray(std::ranges::data(structs), count * bytes, DType::uint8, {count, bytes},
                 Order::row_major);
}

/// As `borrow`.
template <Struct T>
Array borrow_structs(T* first, Index count, Gpu gpu = std::nullopt, Stream stream = std::nullopt) {
  constexpr Index bytes = sizeof(T);
  return borrow({const_cast<std::remove_const_t<T>*>(first),
                 DType::uint8,
                 {count, bytes},
                 {bytes, 1},
                 gpu,
                 !std::is_const_v<T>,
                 {},
                 stream});
}

/// As `expose`.
template <Struct T>
std::shared_ptr<T[]> expose_structs(const Array& x, Gpu gpu = std::nullopt,
                                    Stream stream = std::nullopt) {
  detail::require_structs(x, sizeof(T), "expose_structs");
  return std::static_pointer_cast<T[]>(expose(x, gpu, stream));
}

/// A view of one member of each struct, which is a real number or a C array of them:
/// `field(bodies, &Body::mass)`.
template <Struct T, class Member>
  requires std::is_arithmetic_v<std::remove_extent_t<Member>>
Array field(const Array& structs, Member T::* member) {
  const T probe = {};
  const Index offset =
      reinterpret_cast<std::intptr_t>(&(probe.*member)) - reinterpret_cast<std::intptr_t>(&probe);
  return detail::field(structs, sizeof(T), offset, dtype_of<std::remove_extent_t<Member>>,
                       std::extent_v<Member>);
}

}  // namespace abreast
