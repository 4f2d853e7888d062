#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "abreast/array.h"

namespace abreast {

/// An array whose elements have no defined value until they are written.
Array empty(const Shape& shape, DType dtype = DType::float64, Order order = Order::row_major);
Array zeros(const Shape& shape, DType dtype = DType::float64, Order order = Order::row_major);
Array ones(const Shape& shape, DType dtype = DType::float64, Order order = Order::row_major);
Array full(const Shape& shape, const Scalar& value, std::optional<DType> dtype = {},
           Order order = Order::row_major);

/// `start, start + step, ...` up to but not including `stop`.
Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
             std::optional<DType> dtype = {});
inline Array arange(const Scalar& stop) { return arange(0, stop); }
Array linspace(double start, double stop, Index count, DType dtype = DType::float64,
               bool endpoint = true);
/// Ones on a diagonal, which counts upward from the main one.
Array eye(Index rows, Index columns, Index diagonal, DType dtype = DType::float64);
inline Array eye(Index n, DType dtype = DType::float64) { return eye(n, n, 0, dtype); }

/// Copies `count` elements from host memory. They must fill `shape` exactly.
Array asarray(const void* data, Index count, DType dtype, const Shape& shape, Order order);

template <std::ranges::contiguous_range Range, Element T = std::ranges::range_value_t<Range>>
Array asarray(const Range& values, const Shape& shape, Order order = Order::row_major) {
  return asarray(std::ranges::data(values), std::ranges::ssize(values), dtype_of<T>, shape, order);
}
template <std::ranges::contiguous_range Range>
Array asarray(const Range& values) {
  return asarray(values, {static_cast<Index>(std::ranges::ssize(values))});
}
template <Element T>
Array asarray(std::initializer_list<T> values) {
  return asarray(values, {static_cast<Index>(values.size())});
}

/// A new array with the same values. With no `order` it keeps the memory order of `x`.
Array copy(Array x, std::optional<Order> order = {});

/// A new array of another dtype. Floats become integers by truncation, saturating, and NaN becomes
/// 0. A complex array does not become real: use `real` or `abs`.
Array astype(Array x, DType dtype);

}  // namespace abreast
