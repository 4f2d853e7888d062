#pragma once

#include <cstdint>
#include <memory>

#include "abreast/detail/view.h"
#include "devices/kernel.h"
#include "schedule/step.h"

namespace abreast::detail {

/// An input or output of a node.
struct Port {
  enum class Kind : std::uint8_t { array, position, constant };

  View view;  ///< has a storage only for an array; only a dtype for a constant
  Access access = Access::read;
  Kind kind = Kind::array;
  Constant constant = {};

  bool writes() const { return access != Access::read; }
};

/// One recorded call.
struct Node {
  enum class Kind : std::uint8_t {
    /// `op` on inputs that have the output's shape, converted to and from `computed`.
    map,
    /// The output; a source with one more axis; offsets along that axis, in elements.
    gather,
    /// `op` in `computed` over the axes in which the output has extent 1 and the input does not.
    /// The output is dense, in the memory order of the input.
    reduce,
    /// `task` on the ports, in their order.
    call,
  };

  Kind kind = Kind::map;
  Op op = Op::positive;
  DType computed = DType::float64;
  SmallVector<Port, 3> ports = {};  ///< the output first, except for a call
  std::shared_ptr<const Task> task = {};
  Cost cost = {};  ///< of a call

  bool is_elementwise() const { return kind == Kind::map || kind == Kind::gather; }
  /// The view whose indices the node runs over. Not for a call.
  const View& domain() const { return ports[kind == Kind::reduce ? 1 : 0].view; }
};

static_assert(sizeof(Node) <= 576);

}  // namespace abreast::detail
