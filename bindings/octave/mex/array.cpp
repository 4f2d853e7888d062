#include "array.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace abreast::matlab {

Index product(const Dims& dims) {
  Index count = 1;
  for (const Index length : dims) {
    if (__builtin_mul_overflow(count, length, &count))
      fail("the size {} is too large", to_string(dims));
  }
  return count;
}

Ints reversed(Ints values) {
  std::ranges::reverse(values);
  return values;
}

bool is_whole(double number) { return number == std::trunc(number) && std::abs(number) <= 0x1p53; }

Dims trimmed(Dims dims) {
  while (!dims.empty() && dims.back() == 1) dims.pop_back();
  dims.resize(std::max<std::size_t>(dims.size(), 2), 1);
  return dims;
}

std::string to_string(const Dims& dims) {
  std::string text;
  for (const Index length : dims) text += fmt::format("{}{}", text.empty() ? "" : "x", length);
  return text;
}

Array::Array(abreast_array* handle)
    : block_(std::make_shared<Block>(Block{{handle, abreast_free}, {}})) {
  const DType type = dtype();
  facts().is_nonnegative =
      type == ABREAST_BOOL || (type >= ABREAST_UINT8 && type <= ABREAST_UINT64);
}

Array::Array(double number) : Array(make(abreast_number, number)) {
  facts() = {.is_nonnegative = number >= 0, .number = number};
}

Dims Array::dims() const {
  const abreast_ints shape = abreast_shape(handle());
  return trimmed(reversed({shape.values, shape.values + shape.count}));
}

void Array::require_values() const {
  if (!is_traced()) return;
  fail(
      "a step or a pair law is recorded once, for all its uses, so its values cannot be tested by "
      "if, while, && or ||, shown, or given to native functions. Choose with merge(condition, a, "
      "b), or x(condition) = scalar");
}

double Array::item() const {
  require_values();
  double value = 0;
  check(abreast_item(handle(), &value));
  return value;
}

std::vector<const abreast_array*> handles_of(const std::vector<Array>& arrays) {
  return std::ranges::to<std::vector>(std::views::transform(arrays, &Array::handle));
}

Array nonnegative(Array x, bool is_so) {
  x.facts().is_nonnegative |= is_so;
  return x;
}

Array with_facts(const Array& x, const Facts& facts) {
  Array shared = make(abreast_share, x);
  shared.facts() = facts;
  return shared;
}

Array filled(const Dims& dims, double value, DType dtype) {
  return nonnegative(make(abreast_full, reversed(dims), value, dtype, ABREAST_ROW_MAJOR),
                     value >= 0 && dtype < ABREAST_COMPLEX64);
}

Array reshaped(const Array& x, const Dims& dims) {
  const abreast_ints present = abreast_shape(x.handle());
  const Ints shape = reversed(dims);
  if (std::equal(shape.begin(), shape.end(), present.values, present.values + present.count))
    return x;
  return nonnegative(make(abreast_reshape, x, shape, ABREAST_ROW_MAJOR), x.facts().is_nonnegative);
}

Array with_rank(const Array& x, Index count) {
  Dims dims = x.dims();
  dims.resize(std::max(count, std::ssize(dims)), 1);
  return reshaped(x, dims);
}

Array transposed(const Array& x) {
  return nonnegative(make(abreast_matrix_transpose, with_rank(x, 2)), x.facts().is_nonnegative);
}

std::vector<Array> columns_of(const Array& x) {
  std::vector<Array> columns;
  for (Index k = 0; k < x.dims()[1]; ++k) {
    const abreast_selector column = {ABREAST_INDEX, k, 0, 0, nullptr};
    columns.push_back(make(abreast_at, with_rank(x, 2), &column, std::size_t{1}));
  }
  return columns;
}

Dims expanded(const Dims& a, const Dims& b) {
  Dims dims;
  for (Index dim = 0; dim < std::max(std::ssize(a), std::ssize(b)); ++dim) {
    const Index first = extent(a, dim);
    const Index second = extent(b, dim);
    if (first != second && first != 1 && second != 1)
      fail("the sizes {} and {} do not agree", to_string(a), to_string(b));
    dims.push_back(first == 1 ? second : first);
  }
  return dims;
}

Index default_dim(const Dims& dims) {
  const auto found = std::ranges::find_if(dims, [](Index length) { return length != 1; });
  return found == dims.end() ? 0 : found - dims.begin();
}

}  // namespace abreast::matlab
