#pragma once

#include <span>

#include "devices/task.h"

namespace abreast::detail {

/// Some axes of a task's arguments, counted by one flat index. Unit axes are dropped, and
/// neighbours that every argument steps through evenly are merged.
class IndexSpace {
 public:
  /// The listed axes of `shape`, the last one fastest.
  IndexSpace(std::span<const Argument> arguments, const Shape& shape, const Shape& axes);
  /// The first `rank` axes of `shape`.
  static IndexSpace leading(std::span<const Argument> arguments, const Shape& shape,
                            std::size_t rank);

  /// Never empty.
  const Shape& extents() const { return extents_; }
  std::size_t rank() const { return extents_.size(); }
  Index size() const { return size_; }
  Index stride(std::size_t argument, std::size_t axis) const {
    return strides_[axis * arguments_ + argument];
  }
  Index inner_stride(std::size_t argument) const { return stride(argument, rank() - 1); }
  /// Whether the argument's offset is the flat index itself.
  bool is_dense(std::size_t argument) const {
    Index expected = 1;
    for (std::size_t axis = rank(); axis-- > 0; expected *= extents_[axis]) {
      if (stride(argument, axis) != expected) return false;
    }
    return true;
  }
  /// Whether the argument has one element for all indices.
  bool is_uniform(std::size_t argument) const {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (stride(argument, axis) != 0) return false;
    }
    return true;
  }

  /// In elements from the argument's first.
  Index offset(std::size_t argument, Index flat) const;

  /// The flat indices of a launch's rows, if this space starts with the rows' axis.
  Range flat_rows(const Launch& launch) const;

  /// Cuts `flat` where the innermost axis starts again, so that strides are even in each part.
  void for_each_run(Range flat, FunctionRef<void(Range)> body) const;

 private:
  std::size_t arguments_;
  Index size_ = 1;
  Shape extents_;
  SmallVector<Index, 16> strides_;
};

}  // namespace abreast::detail
