#pragma once

#include <optional>
#include <string>

#include "particles/force.h"

namespace abreast::detail {

/// Checks the arguments of one call, and makes its arrays ready to be read.
class Inputs {
 public:
  Inputs(std::string_view name, const Array& position, const particles::Box& box,
         const std::optional<Array>& id = std::nullopt, bool moves = false);

  const Setting& setting() const { return setting_; }
  /// Only once.
  View take_position() { return std::move(position_); }

  /// Finite numbers in the precision of the positions: one for each particle, or for each axis too.
  Array numbers(const Operand& given, std::string_view what) const;
  Array vectors(const Array& given, std::string_view what) const;
  /// Throws unless an array has a row for each particle, and then these extents.
  void require_shape(const Array& given, std::string_view what, const Shape& extents = {}) const;
  /// Throws for the first particle that has a false element, with its row of `values`.
  void require(const Array& is_good, const Array& values, std::string_view what,
               std::string_view wanted) const;
  /// Throws unless an option is finite and above 0, or if it `may_be_zero` not below.
  void require_positive(double value, std::string_view what, bool may_be_zero = false) const;

  /// For messages: "particle 7".
  std::string particle(Index row) const;

 private:
  Setting setting_;
  std::optional<Array> id_;
  View position_;
};

/// A row-major array with these values, which no foreign code can change.
View in_rows(const Array& x, DType dtype, std::string_view name);

}  // namespace abreast::detail
