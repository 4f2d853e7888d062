#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "abreast/array.h"
#include "abreast/detail/op.h"

namespace abreast {

/// The operation of that name in elementwise.def.
std::optional<Op> find_op(std::string_view name);

/// Refers to an array or a number that outlives it.
class OperandRef {
 public:
  OperandRef(const Array& array) : array_(&array) {}
  OperandRef(const Scalar& scalar) : scalar_(&scalar) {}
  OperandRef(const Operand& operand) : array_(operand.array()), scalar_(operand.scalar()) {}

  /// Null if this is of the other kind.
  const Array* array() const { return array_; }
  const Scalar* scalar() const { return scalar_; }
  DType dtype() const { return array_ != nullptr ? array_->dtype() : scalar_->dtype(); }

 private:
  const Array* array_ = nullptr;
  const Scalar* scalar_ = nullptr;
};

/// The operands are broadcast and promoted as in NumPy.
Array apply_op(Op op, std::span<const OperandRef> operands);

/// `x = op(x, y)` in the elements of `x`. The result may lose precision but not change its kind.
void apply_in_place(Op op, const Array& x, Operand y);

/// `assign` under that rule, and of the same shape, as for NumPy's `out`.
void assign_result(const Array& destination, Array result);

// A function for each row of elementwise.def: add(a, b), sin(a), where(a, b, c) and so on.
#define ABREAST_PARAMETERS_1 Operand a
#define ABREAST_PARAMETERS_2 Operand a, Operand b
#define ABREAST_PARAMETERS_3 Operand a, Operand b, Operand c
#define ABREAST_OP(name, inputs, ...) Array name(ABREAST_PARAMETERS_##inputs);
#include "abreast/elementwise.def"
#undef ABREAST_OP

/// To a number of decimal places, which may be negative, as NumPy rounds.
Array round(Array x, Index decimals);

/// `clip` with bounds that may be missing, or lie outside an integer dtype's range.
Array clip_between(Array x, std::optional<Operand> low, std::optional<Operand> high);

// Operators mean what they do in NumPy: `/` gives floats, and `%` has the sign of the divisor.
#define ABREAST_OPERATOR(symbol, name) \
  inline Array operator symbol(Operand a, Operand b) { return name(std::move(a), std::move(b)); }
#define ABREAST_UPDATING_OPERATOR(symbol, name)                 \
  ABREAST_OPERATOR(symbol, name)                                \
  inline void operator symbol## = (const Array& x, Operand y) { \
    apply_in_place(Op::name, x, std::move(y));                  \
  }
ABREAST_UPDATING_OPERATOR(+, add)
ABREAST_UPDATING_OPERATOR(-, subtract)
ABREAST_UPDATING_OPERATOR(*, multiply)
ABREAST_UPDATING_OPERATOR(/, divide)
ABREAST_UPDATING_OPERATOR(%, remainder)
ABREAST_UPDATING_OPERATOR(&, bitwise_and)
ABREAST_UPDATING_OPERATOR(|, bitwise_or)
ABREAST_UPDATING_OPERATOR(^, bitwise_xor)
ABREAST_UPDATING_OPERATOR(<<, bitwise_left_shift)
ABREAST_UPDATING_OPERATOR(>>, bitwise_right_shift)
ABREAST_OPERATOR(==, equal)
ABREAST_OPERATOR(!=, not_equal)
ABREAST_OPERATOR(<, less)
ABREAST_OPERATOR(<=, less_equal)
ABREAST_OPERATOR(>, greater)
ABREAST_OPERATOR(>=, greater_equal)
#undef ABREAST_UPDATING_OPERATOR
#undef ABREAST_OPERATOR

inline Array operator-(Array x) { return negative(std::move(x)); }
inline Array operator+(Array x) { return positive(std::move(x)); }
inline Array operator~(Array x) { return bitwise_invert(std::move(x)); }
inline Array operator!(Array x) { return logical_not(std::move(x)); }

}  // namespace abreast
