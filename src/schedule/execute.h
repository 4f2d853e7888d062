#pragma once

#include "schedule/attempt.h"

namespace abreast::detail {

/// Makes room, moves the data that the shares need, and runs one of so many equal pieces of each.
/// GPUs may still be at work when it returns. The rows of a device that fails, or has no room, are
/// added to `leftover`. Returns the next piece.
Index execute(const Step& step, Placement& placement, Index piece, Index pieces, Leftover& leftover,
              Journal* journal);

void free_dead_arrays(const Step& step);

/// Brings some bytes to a memory, and calls `visit` with the place of the storage's byte 0 there.
/// If it writes them, all other copies become stale.
void visit_in(Memory& memory, Storage& storage, Range bytes, Access access, Journal* journal,
              FunctionRef<void(std::byte*)> visit);

inline void visit_on_host(Storage& storage, Range bytes, Access access, Journal* journal,
                          FunctionRef<void(std::byte*)> visit) {
  visit_in(host_memory(), storage, bytes, access, journal, visit);
}

}  // namespace abreast::detail
