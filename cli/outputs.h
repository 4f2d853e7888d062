#pragma once

#include <initializer_list>
#include <string>

namespace abreast::cli {

/// Throws if a file cannot be written or is named twice, so that long work is not done in vain.
/// Empty names are skipped.
void check_outputs(std::initializer_list<std::string> paths);

}  // namespace abreast::cli
