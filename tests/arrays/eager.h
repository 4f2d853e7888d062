#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "abreast/array.h"

namespace abreast::test {

/// The plainest possible array, to compare with: it lists where each of its elements is, and does
/// everything at once. Its int64 arithmetic wraps round, so sums do not depend on their order.
struct Eager {
  using Value = std::uint64_t;
  using Indices = std::vector<Index>;
  using Combine = std::function<Value(Value, Value)>;

  Indices shape;
  std::shared_ptr<std::vector<Value>> memory;
  Indices places;  ///< in row-major order

  static Eager from(Indices shape, std::vector<Value> values);

  std::vector<Value> values() const;

  /// The view whose element at each index is this array's at `source(index)`.
  Eager view(const Indices& new_shape, const std::function<Indices(Indices)>& source) const;
  Eager slice(std::size_t axis, Index start, Index count, Index step) const;
  Eager pick(std::size_t axis, Index at) const;
  Eager swap_axes(std::size_t a, std::size_t b) const;
  Eager broadcast(const Indices& new_shape) const;

  void assign(const Eager& source) const;
  Eager combine(const Eager& other, const Combine& f) const;
  /// Keeps the axis, with extent 1.
  Eager reduce(std::size_t axis, const Combine& f) const;
  Eager take(const Indices& indices, std::size_t axis) const;
};

}  // namespace abreast::test
