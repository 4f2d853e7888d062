#pragma once

#include <string>
#include <string_view>

#include "abreast/dtype.h"
#include "abreast/shape.h"
#include "support/file.h"

// The start of a .npy file: a magic string, a version, a length, and a Python dictionary.
namespace abreast::detail {

struct NpyHeader {
  DType dtype = DType::float64;
  bool foreign_byte_order = false;
  Order order = Order::row_major;
  Shape shape;
};

/// Leaves the file at its first element. `name` starts the error messages.
NpyHeader read_npy_header(InputFile& file, std::string_view name);

/// In this machine's byte order.
std::string format_npy_header(DType dtype, Order order, const Shape& shape);

}  // namespace abreast::detail
