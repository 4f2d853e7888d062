#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "abreast/array.h"

namespace abreast::cli {

/// 32 hexadecimal digits that stand for the shapes and bits of some arrays, and for a text. They do
/// not depend on how the arrays are cut among ranks.
std::string digest_of(std::initializer_list<std::optional<Array>> arrays, std::string text);

}  // namespace abreast::cli
