#include "devices/index_space.h"

#include "support/layout.h"

namespace abreast::detail {

IndexSpace::IndexSpace(std::span<const Argument> arguments, const Shape& shape, const Shape& axes)
    : arguments_(arguments.size()) {
  for (const Index axis : axes) {
    const Index extent = shape[axis];
    if (extent == 1) continue;
    size_ *= extent;
    bool merges = !extents_.empty();
    for (std::size_t i = 0; merges && i < arguments_; ++i) {
      merges = inner_stride(i) == arguments[i].layout->strides[axis] * extent;
    }
    if (merges) {
      extents_.back() *= extent;
      for (std::size_t i = 0; i < arguments_; ++i) strides_.pop_back();
    } else {
      extents_.push_back(extent);
    }
    for (const Argument& argument : arguments) strides_.push_back(argument.layout->strides[axis]);
  }
  if (extents_.empty()) {
    extents_.push_back(1);
    strides_ = decltype(strides_)::filled(arguments_, 0);
  }
}

IndexSpace IndexSpace::leading(std::span<const Argument> arguments, const Shape& shape,
                               std::size_t rank) {
  return {arguments, shape, axis_order(rank)};
}

Index IndexSpace::offset(std::size_t argument, Index flat) const {
  Index result = 0;
  for (std::size_t axis = rank() - 1; axis > 0; --axis) {
    result += flat % extents_[axis] * stride(argument, axis);
    flat /= extents_[axis];
  }
  return result + flat * stride(argument, 0);
}

Range IndexSpace::flat_rows(const Launch& launch) const {
  return launch.rows.scaled(size_ / launch.arguments.back().layout->shape[0]);
}

void IndexSpace::for_each_run(Range flat, FunctionRef<void(Range)> body) const {
  while (!flat.empty()) {
    const Range run = {flat.begin, std::min(flat.end, round_up(flat.begin + 1, extents_.back()))};
    body(run);
    flat.begin = run.end;
  }
}

}  // namespace abreast::detail
