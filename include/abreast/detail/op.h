#pragma once

#include <cstdint>

namespace abreast {

/// An elementwise operation: a row of elementwise.def.
enum class Op : std::uint8_t {
#define ABREAST_OP(name, ...) name,
#include "abreast/elementwise.def"
#undef ABREAST_OP
};

}  // namespace abreast
