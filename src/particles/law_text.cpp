// Writes a traced law as C++ on lanes. All numbers become the lanes' type. Quotients and powers are
// made from reciprocal square roots where they can be, as someone who tunes a kernel would do.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "devices/op_table.h"
#include "devices/with_type.h"
#include "particles/kernels/laws.h"
#include "particles/traced_law.h"
#include "support/fail.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;
using Value = std::size_t;

/// For operations that are one line on lanes.
const char* pattern_of(Op op, bool on_flags) {
  if (on_flags) {
    switch (op) {
      case Op::add:
      case Op::maximum:
      case Op::bitwise_or:
      case Op::logical_or:
        return "{0} || {1}";
      case Op::multiply:
      case Op::minimum:
      case Op::bitwise_and:
      case Op::logical_and:
        return "{0} && {1}";
      case Op::bitwise_xor:
      case Op::logical_xor:
        return "{0} != {1}";
      case Op::bitwise_invert:
      case Op::logical_not:
        return "!{0}";
      default:
        break;
    }
  }
  switch (op) {
      // clang-format off
    case Op::add:           return "{0} + {1}";
    case Op::subtract:      return "{0} - {1}";
    case Op::multiply:      return "{0} * {1}";
    case Op::square:        return "{0} * {0}";
    case Op::fma:           return "{0} * {1} + {2}";
    case Op::negative:      return "-{0}";
    case Op::abs:           return "greater({0}, -{0})";
    case Op::sqrt:          return "Lanes<V>::sqrt({0})";
    case Op::maximum:       return "{0} > {1} || {0} != {0} ? {0} : {1}";
    case Op::minimum:       return "{0} < {1} || {0} != {0} ? {0} : {1}";
    case Op::where:         return "{0} ? {1} : {2}";
    case Op::equal:         return "{0} == {1}";
    case Op::not_equal:     return "{0} != {1}";
    case Op::less:          return "{0} < {1}";
    case Op::less_equal:    return "{0} <= {1}";
    case Op::greater:       return "{0} > {1}";
    case Op::greater_equal: return "{0} >= {1}";
    case Op::isnan:         return "{0} != {0}";
    case Op::isfinite:      return "{0} * 0 == 0";
    case Op::isinf:         return "{0} * 0 != 0 && {0} == {0}";
    default:                return nullptr;
      // clang-format on
  }
}

class Writer {
 public:
  Writer(const Kernel& kernel, LawText& result) : kernel_(kernel), result_(result) {}

  std::string statements() {
    std::string text;
    for (Value i = 0; i < kernel_.code.size(); ++i)
      text += fmt::format("    const auto v{} = {};\n", i, expression(i));
    const Value force = kernel_.results[0];
    return text +
           fmt::format("    force_over_r = {};\n    energy = v{};\n",
                       without_r(force, deepest).value_or(fmt::format("v{} * r_inverse", force)),
                       kernel_.results[1]);
  }

 private:
  /// Of the products that are looked into.
  static constexpr int deepest = 4;

  const Instruction& at(Value value) const { return kernel_.code[value]; }
  bool is(Value value, Op op) const { return at(value).code == Code::apply && at(value).op == op; }
  bool is_r(Value value) const { return at(value).code == Code::load && at(value).slot == 0; }
  bool is_r2(Value value) const {
    const auto& inputs = at(value).inputs;
    return (is(value, Op::square) || (is(value, Op::multiply) && is_r(inputs[1]))) &&
           is_r(inputs[0]);
  }

  std::optional<double> number(Value value) const {
    const Instruction& instruction = at(value);
    if (instruction.code != Code::constant) return std::nullopt;
    return with_type(instruction.dtype, [&]<class T>() {
      T typed;
      std::memcpy(static_cast<void*>(&typed), kernel_.constants[instruction.slot].data(),
                  sizeof typed);
      return kernels::convert<double>(typed);
    });
  }

  /// Twice the exponent of a power that products and one root make.
  std::optional<int> halves_of(Value power) const {
    if (!is(power, Op::pow)) return std::nullopt;
    const double halves = 2 * number(at(power).inputs[1]).value_or(0.25);
    if (halves != std::floor(halves) || std::abs(halves) > 128) return std::nullopt;
    return static_cast<int>(halves);
  }

  std::string power(Value base, int halves) const {
    if (halves == -3) return fmt::format("Lanes<V>::rsqrt_cubed(v{})", base);
    if (halves % 2 != 0 && halves < 0)
      return fmt::format("raised<{}>(Lanes<V>::rsqrt(v{}))", -halves, base);
    if (halves % 2 != 0)
      return fmt::format("(raised<{0}>(v{1}) * Lanes<V>::sqrt(v{1}))", halves / 2, base);
    if (halves < 0) return fmt::format("raised<{}>({})", -halves / 2, inverse(base));
    if (is_r(base) && halves % 4 == 0) return fmt::format("raised<{}>(r2)", halves / 4);
    return fmt::format("raised<{}>(v{})", halves / 2, base);
  }

  std::string inverse(Value value) const {
    const auto& inputs = at(value).inputs;
    if (is_r(value)) return "r_inverse";
    if (is_r2(value)) return "(r_inverse * r_inverse)";
    if (is(value, Op::sqrt)) return power(inputs[0], -1);
    if (const std::optional<int> halves = halves_of(value)) return power(inputs[0], -*halves);
    for (int k = 0; k < 2 && is(value, Op::multiply); ++k) {
      if (is(inputs[k], Op::sqrt) && at(inputs[k]).inputs[0] == inputs[1 - k])
        return power(inputs[1 - k], -3);
      if (is_r(inputs[k]) && is_r2(inputs[1 - k])) return "raised<3>(r_inverse)";
    }
    return fmt::format("Lanes<V>::reciprocal(v{})", value);
  }

  /// A value over the distance, if that is one of its factors.
  std::optional<std::string> without_r(Value value, int depth) const {
    if (is_r(value)) return "(1 - V())";
    if (depth == 0) return std::nullopt;
    const auto& inputs = at(value).inputs;
    const auto times = [&](int k, const std::string& factor) {
      return without_r(inputs[k], depth - 1).transform([&](const std::string& rest) {
        return fmt::format("({} * {})", rest, factor);
      });
    };
    if (is(value, Op::negative)) return times(0, "-1");
    if (is(value, Op::divide)) return times(0, inverse(inputs[1]));
    if (!is(value, Op::multiply)) return std::nullopt;
    return times(0, fmt::format("v{}", inputs[1])).or_else([&] {
      return times(1, fmt::format("v{}", inputs[0]));
    });
  }

  std::string call(Op op, const std::vector<std::string>& inputs) {
    result_.helpers.push_back(op);
    return fmt::format("Lanes<V>::template apply<op::{}>(law.helper, {}, {})", info(op).name,
                       result_.helpers.size() - 1, fmt::join(inputs, ", "));
  }

  std::string constant(Value value) {
    constexpr std::size_t most = kernels::LawConstants<double>::most - 1;
    if (result_.constants.size() == most)
      fail(Error::Kind::value, "pairwise: a law may use at most {} numbers", most);
    result_.constants.push_back(number(value).value_or(0));
    return fmt::format("(law.c[{}] - V()){}", result_.constants.size(),
                       at(value).dtype == DType::boolean ? " != 0" : "");
  }

  std::string conversion(const Instruction& instruction, const std::string& input) {
    const DType from = kernel_.source_type(instruction);
    if (instruction.dtype == DType::boolean) return input + " != 0";
    if (from == DType::boolean) return input + " ? 1 - V() : V()";
    return is_floating(from) && is_integer(instruction.dtype) ? call(Op::trunc, {input}) : input;
  }

  std::string expression(Value value) {
    const Instruction& instruction = at(value);
    if (instruction.code == Code::constant) return constant(value);
    if (instruction.code == Code::load) {
      if (is_r(value)) return "r2 * r_inverse";
      return fmt::format("{}.{}", instruction.slot <= 4 ? "own" : "other",
                         "wxyz"[instruction.slot % 4]);
    }
    std::vector<std::string> inputs(instruction.input_count);
    for (std::size_t k = 0; k < inputs.size(); ++k)
      inputs[k] = fmt::format("v{}", instruction.inputs[k]);
    if (instruction.code == Code::convert) return conversion(instruction, inputs[0]);

    const Op op = instruction.op;
    if (is_r2(value)) return "r2";
    if (op == Op::reciprocal) return inverse(instruction.inputs[0]);
    if (op == Op::divide) return fmt::format("{} * {}", inputs[0], inverse(instruction.inputs[1]));
    if (const std::optional<int> halves = halves_of(value))
      return power(instruction.inputs[0], *halves);
    const bool on_flags = kernel_.source_type(instruction) == DType::boolean;
    const char* pattern = pattern_of(op, on_flags);
    if (pattern == nullptr && (on_flags || (info(op).takes & kernels::F) == 0))
      fail(Error::Kind::type, "pairwise: a law cannot use {} on integers or bool", info(op).name);
    if (pattern == nullptr) return call(op, inputs);
    inputs.resize(3);
    return fmt::format(fmt::runtime(pattern), inputs[0], inputs[1], inputs[2]);
  }

  const Kernel& kernel_;
  LawText& result_;
};

}  // namespace

LawText::LawText(const TracedLaw& law, bool has_cutoff) {
  text = fmt::format(R"(#include "kernels/operations.h"
namespace abreast::kernels {{
struct Terms {{
  static constexpr bool has_fields = {};
  static constexpr bool has_cutoff = {};

  template <class T, class V>
  static void of(const LawConstants<T>& law, V r2, const Quad<V>& own, const Quad<V>& other,
                 V& force_over_r, V& energy) {{
    const V r_inverse = Lanes<V>::rsqrt(r2);
{}  }}
}};
}}
)",
                     law.has_fields, has_cutoff, Writer(law.kernel, *this).statements());
}

}  // namespace abreast::detail
