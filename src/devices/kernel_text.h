#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "devices/kernel.h"

// A kernel's instructions as C++ on the headers in kernels/, for NVRTC or the host's compiler.
namespace abreast::detail {

/// A source that starts with this line may have its products and sums contracted.
inline constexpr std::string_view inexact_mark = "// Its results are bounded, and not exact.\n";

std::string_view type_name(DType dtype);

/// Gives the expression for what an instruction takes from a constant or an argument.
using OperandText = FunctionRef<std::string(const Instruction&)>;

/// Defines one value, whose name is `prefix` and the instruction's position.
std::string statement_of(const Kernel& kernel, std::size_t position, std::string_view prefix,
                         OperandText operand);
/// Defines all values. After a loop, only the carried ones are left.
std::string statements_of(const Kernel& kernel, std::string_view prefix, OperandText operand);
/// The lines that include the headers of its routines.
std::string includes_of(const Kernel& kernel);

/// Adds to a key all that those statements, and the kernel's results, depend on.
void append_code(std::string& key, const Kernel& kernel);

template <class T>
void append_bytes(std::string& key, const T* items, std::size_t count) {
  static_assert(std::has_unique_object_representations_v<T>);
  key.append(reinterpret_cast<const char*>(&count), sizeof count);
  key.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

}  // namespace abreast::detail
