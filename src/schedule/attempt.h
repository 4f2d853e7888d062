#pragma once

#include <exception>

#include "schedule/journal.h"
#include "schedule/placement.h"

namespace abreast::detail {

/// What is left of a step for other devices to take.
struct Leftover {
  RangeSet rows;
  /// Devices that have no room for it, however it is cut, and the first one's error.
  SmallVector<const Device*, 2> too_small;
  std::exception_ptr error = nullptr;

  void note_too_small(const Device& device, const std::exception_ptr& cause) {
    too_small.push_back(&device);
    if (!error) error = cause;
  }
};

/// Runs shares side by side, in room that has been made, and commits what they finish. Returns
/// those that ran out of work space but could be streamed. Throws if a failure cannot be made up
/// for. `continues` marks a later piece of a long step.
Shares attempt(const Step& step, const Shares& shares, const Placement& placement,
               Leftover& leftover, Journal* journal, bool continues);

}  // namespace abreast::detail
