#include <cmath>

#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

/// Checks each element of `a @ b` against the documented bound. Both have at least two axes.
void expect_product(const Array& actual, const Array& a, const Array& b) {
  const Index m = a.shape()[a.ndim() - 2];
  const Index k = a.shape().back();
  const Index n = b.shape().back();
  const auto values = [&](const Array& x, Index rows, Index columns) {
    Shape shape(actual.shape().begin(), actual.shape().end() - 2);
    shape.push_back(rows);
    shape.push_back(columns);
    return broadcast_to(x, shape).to_vector<Complex>();
  };
  const std::vector<Complex> left = values(a, m, k);
  const std::vector<Complex> right = values(b, k, n);
  const std::vector<Complex> result = values(actual, m, n);
  for (Index at = 0; at < std::ssize(result); ++at) {
    std::complex<long double> exact = 0;
    double size = 0;
    for (Index j = 0; j < k; ++j) {
      const Complex x = left[at / n * k + j];
      const Complex y = right[(at / (m * n) * k + j) * n + at % n];
      exact += std::complex<long double>(x) * std::complex<long double>(y);
      size += std::abs(x) * std::abs(y);
    }
    ASSERT_LE(std::abs(result[at] - Complex(exact)),
              static_cast<double>(k + 2) * epsilon(actual.dtype()) * size)
        << "element " << at << " of " << to_string(a.shape()) << " @ " << to_string(b.shape());
  }
}

TEST(Matmul, InEachPrecisionAndLayout) {
  const Shape sizes[] = {{1, 1, 1}, {1, 9, 1}, {1, 7, 5},   {6, 7, 1},
                         {5, 1, 4}, {2, 3, 2}, {67, 45, 33}};
  for (const DType dtype : floating_dtypes) {
    for (const Shape& size : sizes) {
      for (const Order first : {Order::row_major, Order::column_major}) {
        for (const Order second : {Order::row_major, Order::column_major}) {
          const Array a = random_array({size[0], size[1]}, dtype, 1, first);
          const Array b = random_array({size[1], size[2]}, dtype, 2, second);
          const Array c = matmul(a, b);
          EXPECT_EQ(c.dtype(), dtype);
          expect_product(c, a, b);
        }
      }
    }
  }
}

TEST(Matmul, BatchesBroadcast) {
  const std::pair<Shape, Shape> shapes[] = {{{7, 4, 5}, {7, 5, 3}}, {{7, 4, 5}, {5, 3}},
                                            {{4, 5}, {7, 5, 3}},    {{3, 1, 4, 5}, {6, 5, 2}},
                                            {{1, 4, 5}, {1, 5, 3}}, {{7, 1, 5}, {7, 5, 3}},
                                            {{7, 4, 5}, {7, 5, 1}}, {{7, 1, 5}, {7, 5, 1}}};
  for (const auto& [left, right] : shapes) {
    const Array a = random_array(left, DType::float64, 1);
    const Array b = random_array(right, DType::float64, 2);
    expect_product(matmul(a, b), a, b);
  }
}

TEST(Matmul, TakesAnyView) {
  const Array x = random_array({6, 12, 12}, DType::float32, 1);
  const Array views[] = {x(Slice{.step = 2}, Slice{1, 7}, Slice{3, 9}),
                         matrix_transpose(x)(Slice{.step = -2}, Slice{0, 6}, Slice{5, 11}),
                         x(Slice{0, 3}, Slice{.step = 2}, Slice{.step = -2}),
                         broadcast_to(x(0, 0, Slice{0, 6}), {6, 6}),
                         random_array({6, 6}, DType::complex128, 2)};
  for (const Array& a : views) {
    for (const Array& b : views) expect_product(matmul(a, b), a, b);
  }
}

TEST(Matmul, VectorsIntegersAndBooleans) {
  const Array a = reshape(arange(6), {2, 3});
  EXPECT_EQ(integers(matmul(a, transpose(a))), (Integers{5, 14, 14, 50}));
  EXPECT_EQ(doubles(matmul(a, asarray({1.0, 0.0, 2.0}))), (Doubles{4, 13}));
  EXPECT_EQ(doubles(matmul(asarray({1.0, 2.0}), a)), (Doubles{6, 9, 12}));
  EXPECT_EQ(matmul(a[1], a[1]).shape(), Shape());
  EXPECT_TRUE(same_bits(matmul(a > 3, transpose(a > 3)), reshape(arange(4) == 3, {2, 2})));
  EXPECT_EQ(matmul(astype(a, DType::int8), ones({3}, DType::int8)).dtype(), DType::int8);
  EXPECT_THAT(error_of(Kind::value, [&] { matmul(a, a); }), HasSubstr("(2, 3) and (2, 3)"));
}

TEST(Matmul, MayWriteOverItsInput) {
  const Array a = random_array({40, 40}, DType::float64, 1);
  const Array before = copy(a);
  assign(a, matmul(a, a));
  expect_product(a, before, before);
}

TEST(Solve, HasASmallResidual) {
  const std::pair<Shape, Shape> shapes[] = {{{1, 1}, {1, 1}},         {{9, 9}, {9, 2}},
                                            {{150, 150}, {150, 3}},   {{3, 70, 70}, {3, 70, 1}},
                                            {{50, 4, 4}, {50, 4, 5}}, {{2, 1, 5, 5}, {3, 5, 2}}};
  for (const DType dtype : floating_dtypes) {
    for (const auto& [left, right] : shapes) {
      const Array a = random_array(left, dtype, 1);
      const Array b = random_array(right, dtype, 2, Order::column_major);
      const Array x = linalg::solve(a, b);
      EXPECT_EQ(x.dtype(), dtype);
      const Array residual = abs(matmul(astype(a, DType::complex128), x) - b);
      const Array scale = max(sum(abs(a), -1), -1) * max(abs(x), {-1, -2});
      EXPECT_LE(max(max(residual, {-1, -2}) / scale).item<double>(),
                static_cast<double>(left.back() + 2) * epsilon(dtype))
          << to_string(left) << to_string(dtype);
    }
  }
}

TEST(Solve, PivotsAndKeepsItsInputs) {
  const Array a = reshape(asarray({0, 2, 4, 0}), {2, 2});
  const Array b = asarray({1.0, 8.0});
  EXPECT_EQ(doubles(linalg::solve(a, b)), (Doubles{2, 0.5}));
  EXPECT_EQ(doubles(b), (Doubles{1, 8}));
  EXPECT_THAT(error_of(Kind::value, [&] { linalg::solve(ones({2, 3}), b); }), HasSubstr("square"));
  EXPECT_THAT(error_of(Kind::value, [&] { linalg::solve(eye(3), b); }), HasSubstr("needs 3 rows"));
}

TEST(Solve, NamesASingularMatrix) {
  for (const Index n : {3, 200}) {
    const Array stack = copy(broadcast_to(eye(n), {5, n, n}));
    stack(3, 1, 1) = 0;
    const Array x = linalg::solve(stack, ones({n}));
    EXPECT_THAT(error_of(Kind::linalg, [&] { wait(x); }),
                HasSubstr("matrix 3 is singular: pivot 2"));
  }
}

}  // namespace
}  // namespace abreast::test
