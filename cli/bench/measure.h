#pragma once

#include <string>

#include "bench/results.h"

namespace abreast::cli::bench {

/// Runs each job at growing sizes, until a call would take over `longest` seconds or crowd a
/// memory. Progress goes to standard error.
Results measure(const std::string& list, double longest);

}  // namespace abreast::cli::bench
