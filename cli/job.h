#pragma once

#include "support/function_ref.h"

namespace abreast::cli {

/// Runs a command, as one with the other ranks if a launcher has started several. Only the first
/// then prints. Returns the exit status.
int run_as_job(detail::FunctionRef<void()> command);

/// Whether this is the first rank, or the only process.
bool leads();

}  // namespace abreast::cli
