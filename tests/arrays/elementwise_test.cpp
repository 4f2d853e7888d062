#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "devices/op_table.h"
#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

Array apply_to(Op op, std::span<const Operand> operands) {
  return apply_op(op, std::vector<OperandRef>(operands.begin(), operands.end()));
}
using Wide = long double;
using WideComplex = std::complex<Wide>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

const std::map<Op, Wide (*)(Wide, Wide)> real_references = {
#define UNARY(name) {Op::name, [](Wide a, Wide) { return std::name(a); }}
#define BINARY(name) {Op::name, [](Wide a, Wide b) { return std::name(a, b); }}
    UNARY(exp),    UNARY(expm1),
    UNARY(log),    UNARY(log1p),
    UNARY(log2),   UNARY(log10),
    UNARY(sin),    UNARY(cos),
    UNARY(tan),    UNARY(asin),
    UNARY(acos),   UNARY(atan),
    UNARY(sinh),   UNARY(cosh),
    UNARY(tanh),   UNARY(asinh),
    UNARY(acosh),  UNARY(atanh),
    BINARY(pow),   BINARY(atan2),
    BINARY(hypot), {Op::angle, [](Wide a, Wide) { return std::atan2(0.0L, a); }}};

const std::map<Op, WideComplex (*)(WideComplex)> complex_references = {
#undef UNARY
#define UNARY(name) {Op::name, [](WideComplex z) { return std::name(z); }}
    UNARY(sqrt),
    UNARY(exp),
    UNARY(log),
    UNARY(log10),
    UNARY(sin),
    UNARY(cos),
    UNARY(tan),
    UNARY(sinh),
    UNARY(cosh),
    UNARY(tanh),
    {Op::log2, [](WideComplex z) { return std::log(z) / std::numbers::ln2_v<long double>; }},
    {Op::angle, [](WideComplex z) { return WideComplex(std::arg(z)); }}};

bool is_exact(Op op, DType dtype) {
  if (!is_floating(dtype)) return true;
  return !real_references.contains(op) && !(is_complex(dtype) && op == Op::sqrt);
}

/// Zeros, infinities, NaN, subnormals, the ends of each integer range, and ordinary numbers.
Array edge_values(DType dtype) {
  const auto scope = use("cpu");
  const Array reals = asarray({0.0, -0.0,    1.0,  -1.0,  0.5,    -2.5,   3.0,   7.0,   -9.0,
                               0.1, 1 / 3.0, 63.0, 64.0,  100.75, -128.0, 255.0, 1e-40, -1e-310,
                               3e9, -3e38,   1e19, 1e300, -1e300, inf,    -inf,  nan});
  if (!is_complex(dtype)) return astype(reals, dtype);
  std::vector<Complex> values;
  const Doubles parts = doubles(reals);
  values.reserve(2 * parts.size());
  for (std::size_t i = 0; i < 2 * parts.size(); ++i) {
    values.emplace_back(parts[i % parts.size()], parts[(i * 7 + i / parts.size()) % parts.size()]);
  }
  return astype(asarray(values), dtype);
}

/// All combinations of `values`, one axis for each input.
Array on_all_combinations(Op op, const Array& values) {
  std::vector<Operand> operands;
  Array input = values;
  for (std::size_t i = 0; i < detail::info(op).inputs; ++i, input = expand_dims(input, -1)) {
    operands.emplace_back(input);
  }
  // Integers have no negative powers.
  if (op == Op::pow && is_integer(values.dtype())) operands[1] = maximum(operands[1], 0);
  return apply_to(op, operands);
}

TEST(Exact, OperationsGiveTheBitsOfOneCpuThread) {
  for (const DType dtype : all_dtypes()) {
    const Array values = edge_values(dtype);
    for (std::size_t row = 0; row < detail::op_table.size(); ++row) {
      const auto op = static_cast<Op>(row);
      if ((detail::info(op).takes & detail::kind_of(dtype)) == 0 || !is_exact(op, dtype)) continue;
      const Array actual = on_all_combinations(op, values);
      const auto scope = use("cpu:threads=1");
      EXPECT_TRUE(same_bits(actual, on_all_combinations(op, values)))
          << detail::info(op).name << " on " << to_string(dtype);
    }
  }
}

TEST(Exact, ConversionsGiveTheBitsOfOneCpuThread) {
  for (const DType from : all_dtypes()) {
    const Array values = edge_values(from);
    for (const DType to : all_dtypes()) {
      if (is_complex(from) && !is_complex(to) && to != DType::boolean) continue;
      const Array actual = astype(values, to);
      const auto scope = use("cpu:threads=1");
      EXPECT_TRUE(same_bits(actual, astype(values, to)))
          << to_string(from) << " to " << to_string(to);
    }
  }
  EXPECT_EQ(integers(astype(asarray({nan, 1e9, -1e9, -2.9}), DType::int8)),
            (Integers{0, 127, -128, -2}));
}

template <class T>
void expect_rounding_as_written() {
  const auto input = [](int seed) { return random_array({10'007}, dtype_of<T>, seed); };
  const std::vector<T> a = input(1).template to_vector<T>();
  const std::vector<T> b = input(2).template to_vector<T>();
  const std::vector<T> c = input(3).template to_vector<T>();
  std::vector<T> expected(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      expected[i] = (a[i] * b[i] + c[i]) / std::sqrt(b[i] * b[i] - -T(1));
    } else {
      expected[i] = T(a[i].real() * b[i].real() - a[i].imag() * b[i].imag(),
                      a[i].real() * b[i].imag() + a[i].imag() * b[i].real()) +
                    c[i];
    }
  }
  Array actual = input(1) * input(2) + input(3);
  if (std::is_floating_point_v<T>) actual = std::move(actual) / sqrt(input(2) * input(2) - -1);
  EXPECT_TRUE(same_bits(actual, asarray(expected)));
}

TEST(Exact, FusionContractsNothing) {
  expect_rounding_as_written<float>();
  expect_rounding_as_written<double>();
  expect_rounding_as_written<std::complex<float>>();
  expect_rounding_as_written<Complex>();
  EXPECT_EQ(fma(asarray({1 + 0x1p-30}), 1 - 0x1p-30, -1).item<double>(), -0x1p-60);
}

TEST(Exact, SubnormalsAreKept) {
  EXPECT_EQ((asarray({0x1p-120F}) * 0x1p-20).item<float>(), 0x1p-140F);
  EXPECT_EQ((asarray({0x1p-1060}) + 0x1p-1060).item<double>(), 0x1p-1059);
}

TEST(Exact, ConstantsKeepAllTheirDigits) {
  EXPECT_EQ((ones({3}, DType::float32) * (1.0F / 7)).to_vector<float>(), std::vector(3, 1.0F / 7));
  EXPECT_EQ((zeros({1}, DType::int64) + (INT64_MAX - 1)).item<std::int64_t>(), INT64_MAX - 1);
}

TEST(Exact, SimilarFormulasDoNotShareAKernel) {
  const Array x = asarray({4, 9});
  const Array y = asarray({1, 2});
  EXPECT_EQ(integers((x + y) - (x * y)), (Integers{1, -7}));
  EXPECT_EQ(integers((x * y) - (x + y)), (Integers{-1, 7}));
  for (const bool swapped : {false, true}) {
    Array p = x + y;
    Array q = x * y;
    if (swapped) std::swap(p, q);
    EXPECT_EQ(integers(std::move(p) - std::move(q)), (swapped ? Integers{-1, 7} : Integers{1, -7}));
  }
}

TEST(Exact, IntegerDivisionIsNumPys) {
  const Array a = asarray({-9, 9, -9, 5, INT32_MIN});
  const Array b = asarray({4, -4, -4, 0, -1});
  EXPECT_EQ(integers(floor_divide(a, b)), (Integers{-3, -3, 2, 0, INT32_MIN}));
  EXPECT_EQ(integers(a % b), (Integers{3, -3, -1, 0, 0}));
  EXPECT_EQ(floor_divide(asarray({INT64_MIN}), -1).item<std::int64_t>(), INT64_MIN);
}

TEST(Exact, ComplexMagnitudeNeitherOverflowsNorUnderflows) {
  const Array z = asarray({Complex(3, 4), Complex(0x3p1000, 0x4p1000),
                           Complex(0x3p-1070, 0x4p-1070), Complex(nan, -inf)});
  EXPECT_EQ(doubles(abs(z)), (Doubles{5, 0x5p1000, 0x5p-1070, inf}));
}

TEST(Bounded, RealFunctionsAreWithinFourUlps) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Array a = empty({3026}, dtype);
    a[{0, 26}] = edge_values(dtype);
    a[{26, 2026}] = random_array({2000}, dtype, 1);
    a[{2026, 3026}] = random_array({1000}, dtype, 2) * 300;
    const Array b = astype(take(a, arange(3026) * 3 % 3026), dtype);
    const Doubles first = doubles(a);
    const Doubles second = doubles(b);
    for (const auto& [op, reference] : real_references) {
      std::vector<Operand> operands = {a, b};
      const Doubles actual =
          doubles(apply_to(op, std::span(operands).first(detail::info(op).inputs)));
      for (std::size_t i = 0; i < actual.size(); ++i) {
        const Wide exact = reference(first[i], second[i]);
        const double rounded =
            dtype == DType::float32 ? static_cast<float>(exact) : static_cast<double>(exact);
        const double smallest_ulp = dtype == DType::float32 ? 0x1p-149 : 0x1p-1074;
        const Wide ulp =
            std::max<Wide>(std::ldexp(epsilon(dtype), std::ilogb(rounded)), smallest_ulp);
        const bool right =
            std::isfinite(rounded)
                ? std::abs(actual[i] - exact) <= 4 * ulp
                : actual[i] == rounded || (std::isnan(actual[i]) && std::isnan(rounded));
        ASSERT_TRUE(right) << detail::info(op).name << "(" << first[i] << ", " << second[i]
                           << ") is " << actual[i] << ", not " << rounded << ", in "
                           << to_string(dtype);
      }
    }
  }
}

TEST(Bounded, ResultsNearTheLargestNumberAreFinite) {
  const Array largest = asarray({std::numeric_limits<double>::max()});
  EXPECT_DOUBLE_EQ(exp(asarray({709.7827128933})).item<double>(), std::exp(709.7827128933));
  EXPECT_DOUBLE_EQ(cosh(asarray({710.4})).item<double>(), std::cosh(710.4));
  EXPECT_DOUBLE_EQ(pow(2, asarray({1023.99999999})).item<double>(), std::pow(2, 1023.99999999));
  EXPECT_DOUBLE_EQ(log1p(largest).item<double>(), 709.782712893384);
  EXPECT_DOUBLE_EQ(asinh(largest).item<double>(), 710.4758600739439);
}

TEST(Bounded, ComplexFunctionsAreWithinEightEpsilons) {
  for (const DType dtype : {DType::complex64, DType::complex128}) {
    const Array z = random_array({2000}, dtype, 1) * 3;
    const Array w = random_array({2000}, dtype, 2);
    const std::vector<Complex> inputs = z.to_vector<Complex>();
    const auto expect_near = [&](const Array& result, auto reference, std::string_view name) {
      const std::vector<Complex> actual = result.to_vector<Complex>();
      for (std::size_t i = 0; i < actual.size(); ++i) {
        const auto [exact, scale] = reference(i);
        ASSERT_LE(std::abs(WideComplex(actual[i]) - exact), 8 * epsilon(dtype) * scale)
            << name << inputs[i];
      }
    };
    for (const auto& [op, function] : complex_references) {
      std::vector<Operand> operands = {z};
      expect_near(
          apply_to(op, operands),
          [&, f = function](std::size_t i) {
            const WideComplex exact = f(inputs[i]);
            return std::pair(exact, std::abs(exact));
          },
          detail::info(op).name);
    }
    const std::vector<Complex> exponents = w.to_vector<Complex>();
    expect_near(
        pow(z, w),
        [&](std::size_t i) {
          const WideComplex logarithm =
              WideComplex(exponents[i]) * std::log(WideComplex(inputs[i]));
          return std::pair(std::exp(logarithm),
                           std::abs(std::exp(logarithm)) * (1 + std::abs(logarithm)));
        },
        "pow");
  }
}

TEST(Types, NumbersTakeThePrecisionOfArrays) {
  const Array single = ones({1}, DType::float32);
  const Array small = ones({1}, DType::uint8);
  EXPECT_EQ((single * 0.1).dtype(), DType::float32);
  EXPECT_EQ((single * Complex(0, 1)).dtype(), DType::complex64);
  EXPECT_EQ((small + 1).dtype(), DType::uint8);
  EXPECT_EQ((small * 0.5F).dtype(), DType::float64);
  EXPECT_EQ((small / 300).dtype(), DType::float64);
  EXPECT_EQ(((single > 0) + 1).dtype(), DType::int64);
  EXPECT_THAT(error_of(Kind::overflow, [&] { small + 300; }),
              HasSubstr("300 does not fit into uint8"));
}

TEST(Types, Float64StaysFloat64) {
  const Array fine = full({64, 64}, 1 + 0x1p-40);
  EXPECT_EQ((fine * ones({1}, DType::float32))(0, 0).item<double>(), 1 + 0x1p-40);
  EXPECT_EQ(matmul(fine, eye(64, DType::float32))(63, 63).item<double>(), 1 + 0x1p-40);
  EXPECT_EQ(real(fft::fft(fine))(0, 0).item<double>(), 64 + 0x1p-34);
}

TEST(Types, IntegersCompareByValue) {
  const Array huge = asarray<std::uint64_t>({UINT64_MAX, (1ULL << 62) + 1, 5});
  const Array signs = asarray<std::int64_t>({-1, 1LL << 62, 5});
  EXPECT_EQ(integers(huge > signs), (Integers{1, 1, 0}));
  EXPECT_EQ(integers(signs == huge), (Integers{0, 0, 1}));
  EXPECT_EQ(integers(huge > -1), (Integers{1, 1, 1}));
  EXPECT_EQ(integers(signs < UINT64_MAX), (Integers{1, 1, 1}));
  EXPECT_EQ(integers(asarray<std::uint8_t>({44}) == 300), Integers{0});
}

TEST(Types, ErrorsComeAtTheCall) {
  EXPECT_THAT(error_of(Kind::value, [] { ones({2, 3}) + ones({4}); }),
              HasSubstr("add: the shapes (2, 3) and (4,)"));
  EXPECT_THAT(error_of(Kind::type, [] { ones({2}) & 1; }),
              HasSubstr("bitwise_and does not take float64"));
  EXPECT_THAT(error_of(Kind::type, [] { astype(ones({2}, DType::complex64), DType::float32); }),
              HasSubstr("imaginary"));
  EXPECT_THAT(error_of(Kind::value, [] { pow(arange(3), -1); }), HasSubstr("exponent is -1"));
}

TEST(Elementwise, AComplexMagnitudeDoesNotDependOnItsNeighbours) {
  for (const DType dtype : {DType::complex64, DType::complex128}) {
    const Array z =
        random_array({100, 2}, dtype, 1) * exp(linspace(-40, 40, 100))(Slice(), newaxis);
    const Array own = astype(z, dtype);
    const Array apart = abs(copy(own(Slice(), 0)));
    assign(own(Slice(), 1), 0);
    EXPECT_TRUE(same_bits(abs(own)(Slice(), 0), apart));
    const Array moderate = own(Slice{30, 70}, 0);
    EXPECT_TRUE(same_bits(abs(moderate), apart(Slice{30, 70})));
  }
}

}  // namespace
}  // namespace abreast::test
