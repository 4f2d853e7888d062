#pragma once

#include "schedule/step.h"

// What some rows of a step need of memory.
namespace abreast::detail {

/// Bytes of one storage. Uses that overlap, as the slices of a stencil do, make one part.
struct Part {
  Storage* storage = nullptr;
  Range bytes;
  bool read = false;
  bool written = false;
  bool dead = false;     ///< after the step
  bool divides = false;  ///< fewer rows need fewer bytes
};
using Parts = SmallVector<Part, 6>;

Parts parts_of(const Step& step, Range rows);

/// Whether fewer rows need fewer of its bytes.
bool divides(const Step& step, const Use& use);

/// Whether different rows write separate byte ranges, which are what a storage keeps track of.
bool can_split(const Step& step);

/// If so, rows that have run cannot run again.
bool overwrites_input(const Step& step);

/// The room that the rows take in a device's memory.
Index bytes_to_hold(const Step& step, Range rows);

/// Whether a share fits its device once all else is evicted. The host is never said not to.
bool fits(const Step& step, const Share& share);

/// Whether the share can pass through its device a few rows at a time.
bool can_stream(const Step& step, const Share& share);

}  // namespace abreast::detail
