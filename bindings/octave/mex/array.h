#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "error.h"

// MATLAB's m-by-n-by-p array is the library's row-major array of the shape (p, n, m). Its elements
// then lie in MATLAB's order, and broadcasting is implicit expansion. Dimension `d`, counted from
// 0, is the axis `-1 - d`.
namespace abreast::matlab {

using Index = std::int64_t;
using DType = abreast_dtype;
using Ints = std::vector<Index>;

/// Extents in MATLAB's order. All that are not listed are 1.
using Dims = Ints;

constexpr Index axis_of(Index dim) { return -1 - dim; }
inline Index extent(const Dims& dims, Index dim) { return dim < std::ssize(dims) ? dims[dim] : 1; }
Index product(const Dims& dims);
Ints reversed(Ints values);
/// Whether it can be taken for an `Index`.
bool is_whole(double number);
/// As `size` gives them: at least two, and no 1 at the end after those.
Dims trimmed(Dims dims);
/// "2x3"
std::string to_string(const Dims& dims);

class Array;

/// What is known of an array's values without waiting for them.
struct Facts {
  /// Real, with nothing below 0, so that `sqrt` and `log` need not look.
  bool is_nonnegative = false;
  /// Complex in MATLAB too, which drops imaginary parts that are all 0.
  bool stays_complex = false;
  /// Inside `arrayfun`, the array poses as one of its elements.
  bool is_element = false;
  /// Whether the interpreter has passed it back to us.
  bool was_used = false;
  /// Of the number of a step: the library's own, from 0, which it need not check as a subscript.
  std::shared_ptr<Array> position = nullptr;
  /// Of a plain number.
  std::optional<std::complex<double>> number = std::nullopt;
};

/// A handle of the C interface. Copies share it, and its facts.
class Array {
 public:
  Array() = default;
  /// Takes over the handle.
  explicit Array(abreast_array* handle);
  /// A number that takes the precision of the array that it meets.
  Array(double number);

  explicit operator bool() const { return block_ != nullptr; }
  const abreast_array* handle() const { return block_->handle.get(); }
  Facts& facts() const { return block_->facts; }

  DType dtype() const { return abreast_dtype_of(handle()); }
  Index numel() const { return abreast_size(handle()); }
  bool is_scalar() const { return numel() == 1; }
  bool is_dense() const { return abreast_is_contiguous(handle(), ABREAST_ROW_MAJOR); }
  /// Inside the step of a simulation: whether it has no values, which then cannot be looked at.
  bool is_traced() const { return abreast_is_traced(handle()); }
  Dims dims() const;

  /// Throws if it is traced.
  void require_values() const;
  /// Waits for the one element.
  double item() const;

 private:
  struct Block {
    std::unique_ptr<abreast_array, void (*)(abreast_array*)> handle;
    Facts facts;
  };
  std::shared_ptr<Block> block_;
};

inline const abreast_array* for_c(const Array& x) { return x.handle(); }
/// An empty list stands for all axes.
inline abreast_ints for_c(const Ints& values) {
  return {values.empty() ? nullptr : values.data(), values.size()};
}
template <class T>
T for_c(T plain) {
  return plain;
}

std::vector<const abreast_array*> handles_of(const std::vector<Array>& arrays);

/// Calls a function of the C interface that makes an array.
template <class Function, class... Arguments>
Array make(Function function, const Arguments&... arguments) {
  abreast_array* handle = nullptr;
  check(function(for_c(arguments)..., &handle));
  return Array(handle);
}

inline Array operator+(const Array& a, const Array& b) { return make(abreast_add, a, b); }
inline Array operator-(const Array& a, const Array& b) { return make(abreast_subtract, a, b); }
inline Array operator*(const Array& a, const Array& b) { return make(abreast_multiply, a, b); }
inline Array operator/(const Array& a, const Array& b) { return make(abreast_divide, a, b); }
inline Array operator<(const Array& a, const Array& b) { return make(abreast_less, a, b); }
inline Array operator>(const Array& a, const Array& b) { return make(abreast_greater, a, b); }
inline Array operator&(const Array& a, const Array& b) { return make(abreast_logical_and, a, b); }
inline Array operator|(const Array& a, const Array& b) { return make(abreast_logical_or, a, b); }
inline Array equal(const Array& a, const Array& b) { return make(abreast_equal, a, b); }
inline Array differs(const Array& a, const Array& b) { return make(abreast_not_equal, a, b); }
inline Array abs(const Array& x) { return make(abreast_abs, x); }
inline Array real(const Array& x) { return make(abreast_real, x); }
inline Array imag(const Array& x) { return make(abreast_imag, x); }
inline Array trunc(const Array& x) { return make(abreast_trunc, x); }
inline Array isnan(const Array& x) { return make(abreast_isnan, x); }
inline Array copy(const Array& x) { return make(abreast_copy, x, ABREAST_ROW_MAJOR); }
inline Array where(const Array& mask, const Array& a, const Array& b) {
  return make(abreast_where, mask, a, b);
}
inline Array complex_of(const Array& re, const Array& im) {
  return make(abreast_make_complex, re, im);
}

/// Over all elements.
template <class Reduction>
Array total(Reduction reduction, const Array& x) {
  return make(reduction, x, Ints(), false);
}
/// Waits for the mask. For checks, which traced values pass.
inline bool any(const Array& mask) {
  return !mask.is_traced() && total(abreast_any, mask).item() != 0;
}

/// Notes that `x` has nothing below 0, if that is so.
Array nonnegative(Array x, bool is_so = true);
/// Another handle of the same elements, with facts of its own.
Array with_facts(const Array& x, const Facts& facts);

Array filled(const Dims& dims, double value, DType dtype);
/// The library's axes are then exactly these dimensions.
Array reshaped(const Array& x, const Dims& dims);
/// So that the first `count` dimensions are axes, and no needless ones after them.
Array with_rank(const Array& x, Index count);
Array transposed(const Array& x);
/// Of a matrix, each with one axis.
std::vector<Array> columns_of(const Array& x);

/// Those of a formula of the two, by implicit expansion.
Dims expanded(const Dims& a, const Dims& b);
/// The first that is not 1, along which most functions work.
Index default_dim(const Dims& dims);

}  // namespace abreast::matlab
