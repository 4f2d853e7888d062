#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "abreast/detail/view.h"
#include "abreast/dtype.h"
#include "abreast/error.h"
#include "abreast/shape.h"

namespace abreast {

/// Python's `start:stop:step`. `Slice{}` is `:`, and `Slice{.stop = -1}` is `:-1`.
struct Slice {
  std::optional<Index> start = std::nullopt;
  std::optional<Index> stop = std::nullopt;
  Index step = 1;
};
struct NewAxis {};
struct Ellipsis {};
inline constexpr NewAxis newaxis;
inline constexpr Ellipsis ellipsis;

using Subscript = std::variant<Index, Slice, NewAxis, Ellipsis>;

class Operand;

/// A view of a storage. Copies of an `Array`, and its slices, share their elements, as in NumPy.
///
/// Calls that make or change arrays only record work. It is done by the time a value is read.
class Array {
 public:
  /// No array yet: it can only be assigned to.
  Array() = default;
  explicit Array(const detail::View& view, bool writable = true)
      : view_(view), writable_(writable) {}
  explicit Array(detail::View&& view, bool writable = true)
      : view_(std::move(view)), writable_(writable) {}
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;

  /// `x = y` gives the name `x` to another array, and changes no element.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  /// `x[i] = y` writes elements: see `assign`.
  void operator=(Operand source) &&;  // NOLINT(misc-unconventional-assign-operator)

  DType dtype() const { return view_.dtype; }
  const Shape& shape() const { return view_.shape; }
  /// In elements.
  const Shape& strides() const { return view_.strides; }
  Index ndim() const { return static_cast<Index>(view_.rank()); }
  Index size() const { return view_.size(); }
  /// False for broadcasts, for borrowed constant memory, and for views of those.
  bool writable() const { return writable_; }

  /// NumPy's basic indexing: `x[2]`, `x(Slice{}, -1)`, `x(ellipsis, newaxis)`. All give views.
  Array at(std::span<const Subscript> subscripts) const;
  template <class First, class... Rest>
  Array operator()(const First& first, const Rest&... rest) const {
    const Subscript subscripts[] = {subscript(first), subscript(rest)...};
    return at(subscripts);
  }
  Array operator[](Index i) const { return (*this)(i); }
  Array operator[](const Slice& slice) const { return (*this)(slice); }

  /// Writes `size()` elements, converted to `dtype`, to host memory.
  void copy_to(void* destination, DType dtype, Order order = Order::row_major) const;

  /// The elements in row-major order, converted to `T`.
  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      const auto flags = std::make_unique<bool[]>(static_cast<std::size_t>(size()));
      copy_to(flags.get(), DType::boolean);
      return std::vector<bool>(flags.get(), flags.get() + size());
    } else {
      std::vector<T> values(static_cast<std::size_t>(size()));
      copy_to(values.data(), dtype_of<T>);
      return values;
    }
  }

  /// The one element of an array of size 1, converted to `T`.
  template <Element T>
  T item() const {
    require_one_element();
    T value{};
    copy_to(&value, dtype_of<T>);
    return value;
  }

  const detail::View& view() const& { return view_; }
  detail::View&& view() && { return std::move(view_); }

 private:
  template <class T>
  static Subscript subscript(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<Index>(value);
    } else {
      return value;
    }
  }
  void require_one_element() const;

  detail::View view_;
  bool writable_ = true;
};

/// A plain number. Like a Python number in NumPy, it takes the precision of the array it meets.
class Scalar {
 public:
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  template <Element T>
  Scalar(T value) : value_(widen(value)) {}

  /// This number, which must be a value of `dtype`, counting as an array of that dtype does: a
  /// NumPy scalar.
  Scalar typed_as(DType dtype) const {
    Scalar scalar = *this;
    scalar.typed_ = dtype;
    return scalar;
  }

  const Value& value() const { return value_; }
  bool is_typed() const { return typed_.has_value(); }
  /// Unless it is typed: bool, int64, uint64, float64 or complex128.
  DType dtype() const;

 private:
  template <class T>
  static Value widen(T value) {
    if constexpr (std::same_as<T, bool>) {
      return value;
    } else if constexpr (std::is_integral_v<T>) {
      const auto wrapped = static_cast<std::int64_t>(+value);
      if (std::is_unsigned_v<T> && wrapped < 0) return static_cast<std::uint64_t>(wrapped);
      return wrapped;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(value);
    } else {
      return std::complex<double>(value);
    }
  }

  Value value_;
  std::optional<DType> typed_;
};

/// An array or a number. Functions take operands and arrays by value, which lets go of the
/// temporaries of an expression at once, so that they need never be stored.
class Operand : public std::variant<Array, Scalar> {
 public:
  Operand(const Array& array) : variant(array) {}
  Operand(Array&& array) : variant(std::move(array)) {}
  Operand(const Scalar& scalar) : variant(scalar) {}
  template <Element T>
  Operand(T value) : variant(Scalar(value)) {}

  /// Null if this is of the other kind.
  Array* array() { return std::get_if<Array>(this); }
  const Array* array() const { return std::get_if<Array>(this); }
  const Scalar* scalar() const { return std::get_if<Scalar>(this); }

  DType dtype() const { return scalar() != nullptr ? scalar()->dtype() : array()->dtype(); }
};

/// Writes `source`, broadcast and converted, into the elements of `destination`. They may overlap.
void assign(const Array& destination, Operand source);

}  // namespace abreast
