#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "abreast/detail/small_vector.h"

namespace abreast {

using Index = std::int64_t;

/// One number per axis: extents, strides or axis numbers.
using Shape = detail::SmallVector<Index, 4>;

/// As Python prints it: "(3, 4)".
std::string to_string(const Shape& shape);

enum class Order : std::uint8_t { row_major, column_major };

/// One axis, several, or by default all. Negative numbers count from the last axis.
class Axes {
 public:
  Axes() = default;
  Axes(Index axis) : listed_(Shape{axis}) {}
  Axes(std::initializer_list<Index> axes) : listed_(Shape(axes)) {}
  Axes(Shape axes) : listed_(std::move(axes)) {}

  /// No value means all axes.
  const std::optional<Shape>& listed() const { return listed_; }

 private:
  std::optional<Shape> listed_;
};

}  // namespace abreast
