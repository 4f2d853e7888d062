#pragma once

#include <string>

#include "bench/results.h"

namespace abreast::cli::bench {

std::string as_text(const Results& results);
std::string as_json(const Results& results);
/// One page that needs no other file, and has no script.
std::string as_html(const Results& results);

}  // namespace abreast::cli::bench
