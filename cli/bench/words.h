#pragma once

#include <string>

#include "bench/results.h"

// Figures as the terminal and the page show them.
namespace abreast::cli::bench {

/// "matmul float32"
std::string name_of(const Contest& contest);
/// "512×512", "64K elements", "4 MiB"
std::string size_text(Extent extent, Index size);
/// "512", "64K", "4M"
std::string short_size_text(Extent extent, Index size);
/// "51.2 TFLOP/s"
std::string rate_text(const Contest& contest, double rate);
std::string rate_text(double rate, std::string_view unit);
/// "1.4", "250"
std::string factor_text(double factor);

}  // namespace abreast::cli::bench
