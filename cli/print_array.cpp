#include "print_array.h"

#include <fmt/format.h>

#include "abreast/distributed.h"
#include "formula/value.h"

namespace abreast::cli {
namespace {

constexpr Index most_elements = 1000;
constexpr Index edge = 3;

std::string format_element(const Array& x) {
  const auto real = [&](double value) {
    return real_type(x.dtype()) == DType::float32 ? fmt::to_string(static_cast<float>(value))
                                                  : fmt::to_string(value);
  };
  return std::visit(
      [&]<class T>(T value) -> std::string {
        if constexpr (std::is_same_v<T, bool>) {
          return value ? "True" : "False";
        } else if constexpr (std::is_integral_v<T>) {
          return fmt::to_string(value);
        } else if constexpr (std::is_floating_point_v<T>) {
          return real(value);
        } else {
          const std::string imaginary = real(value.imag());
          return real(value.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
        }
      },
      formula::to_scalar(x).value());
}

/// `budget` counts the elements that may still be shown, which bounds arrays of many short axes.
std::string format_rows(const Array& x, bool abridged, std::size_t depth, Index& budget) {
  if (x.ndim() == 0) {
    --budget;
    return format_element(distributed::spans(x) ? distributed::replicate(x) : x);
  }
  const std::string separator = x.ndim() == 1 ? ", " : ",\n" + std::string(depth + 1, ' ');
  const Index rows = x.size() == 0 ? 0 : x.shape()[0];
  std::string text = "[";
  for (Index row = 0; row < rows; ++row) {
    if (row > 0) text += separator;
    if (budget <= 0) return text + "...]";
    if (abridged && row == edge && rows > 2 * edge) {
      text += "..." + separator;
      row = rows - edge;
    }
    text += format_rows(x[row], abridged, depth + 1, budget);
  }
  return text + "]";
}

}  // namespace

std::string format_array(const Array& x) {
  const bool abridged = x.size() > most_elements;
  Index budget = most_elements;
  std::string text = format_rows(x, abridged, 0, budget);
  if (abridged || x.size() == 0) {
    text += fmt::format("\nshape {}, {}", to_string(x.shape()), to_string(x.dtype()));
  }
  return text;
}

}  // namespace abreast::cli
