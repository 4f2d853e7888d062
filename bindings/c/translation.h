#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "abreast/abreast.h"
#include "abreast/array.h"
#include "support/function_ref.h"

struct abreast_array {  // NOLINT(readability-identifier-naming)
  abreast::Operand value;
};

// Between C's values and the library's.
namespace abreast::c {

/// Thrown for a mistake that only C allows. Its message gets the function's name.
struct Misuse : std::runtime_error {
  explicit Misuse(const std::string& text, abreast_status status = ABREAST_ERROR_VALUE)
      : std::runtime_error(text), status(status) {}
  abreast_status status;
};

/// Turns what `work` throws into a status and this thread's message.
abreast_status guarded(const char* function, detail::FunctionRef<void()> work);

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) throw Misuse(std::string(what) + " is NULL");
  return pointer;
}

template <class T>
std::span<const T> span_of(const T* first, std::size_t count, const char* what) {
  return {count == 0 ? first : required(first, what), count};
}

/// Hands out a new `Made` of what `make` returns. Nothing is recorded if `out` is null.
template <class Made = abreast_array, class Handle, class Make>
abreast_status produce(const char* function, Handle** out, Make make) {
  return guarded(function, [&] {
    Handle*& result = *required(out, "the place for the result");
    result = new Made{make()};
  });
}

/// Writes what `find` returns. Nothing is done if `out` is null.
template <class Result, class Find>
abreast_status fill(const char* function, Result* out, Find find) {
  return guarded(function, [&] {
    Result& result = *required(out, "the place for the result");
    result = find();
  });
}

/// As `produce`, for several arrays.
abreast_status produce_all(const char* function, abreast_array** out,
                           detail::FunctionRef<std::vector<Array>()> make);

/// Throws unless a callback has returned 0.
void require_success(int returned);

/// One of the library's enumerations, whose values are C's up to `last`.
template <class Enum, class CEnum>
Enum enum_of(CEnum value, Enum last, const char* what) {
  const auto number = static_cast<unsigned>(value);
  if (number > static_cast<unsigned>(last))
    throw Misuse(std::to_string(static_cast<int>(number)).append(" is no ").append(what));
  return static_cast<Enum>(number);
}
inline DType of(abreast_dtype dtype) { return enum_of(dtype, DType::complex128, "dtype"); }
inline Order of(abreast_order order) { return enum_of(order, Order::column_major, "order"); }

inline const Operand& operand(const abreast_array* x) { return required(x, "an array")->value; }
Array of(const abreast_array* x);
/// For elements that may change, which a number cannot.
const Array& written(const abreast_array* x);
std::vector<Array> of(abreast_arrays arrays);
Shape of(abreast_ints ints);

inline Axes axes_of(abreast_ints axes) {
  return axes.values == nullptr && axes.count == 0 ? Axes() : of(axes);
}
inline std::optional<Index> unless_none(Index value) {
  return value == ABREAST_NONE ? std::nullopt : std::optional(value);
}
template <class Number>
std::optional<Number> unless_zero(Number value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

/// Arrays that C may use for as long as this lives.
class Handles {
 public:
  explicit Handles(const std::vector<Array>& arrays) {
    for (const Array& x : arrays) pointers_.push_back(&handles_.emplace_back(x));
  }
  abreast_arrays list() const { return {pointers_.data(), pointers_.size()}; }

 private:
  std::deque<abreast_array> handles_;
  std::vector<const abreast_array*> pointers_;
};

/// C's records, and the pointers to them by which they can grow in later versions.
template <class Record>
class Records {
 public:
  template <class Item, class Translate>
  Records(const std::vector<Item>& items, Translate translate) {
    records_.reserve(items.size());
    for (const Item& item : items) pointers_.push_back(&records_.emplace_back(translate(item)));
  }
  Records(Records&&) noexcept = default;

  const Record* const* data() const { return pointers_.data(); }

 private:
  std::vector<Record> records_;
  std::vector<const Record*> pointers_;
};

}  // namespace abreast::c
