#pragma once

#include "schedule/journal.h"
#include "schedule/placement.h"

namespace abreast::detail {

/// Moves the data that the shares need and runs them. GPUs may still be at work when it returns,
/// unless there is a journal to time them for.
void execute(const Step& step, const Shares& shares, Journal* journal);

/// Brings some bytes to the host, and calls `visit` with the place of the storage's byte 0. If it
/// writes them, all other copies become stale.
void visit_on_host(Storage& storage, Range bytes, Access access, Journal* journal,
                   FunctionRef<void(std::byte*)> visit);

}  // namespace abreast::detail
