#pragma once

#include <filesystem>
#include <string_view>

#include "abreast/array.h"
#include "support/function_ref.h"
#include "support/range.h"

// Files of which each rank reads or writes only its own part.
namespace abreast::detail {

/// Like `import_array`, for an array that may span the ranks. `fill` is told which of all
/// bytes it is to give.
Array import_part(const Shape& shape, DType dtype, Order order,
                  FunctionRef<void(std::byte*, Range bytes)> fill, std::string_view name);

/// Writes this rank's elements of an array that spans them, as if the whole lay at `offset`.
void write_part(const std::filesystem::path& file, Index offset, const Array& x, Order order);

}  // namespace abreast::detail
