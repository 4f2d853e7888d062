#include <cmath>
#include <limits>

#include "devices/cpu/tile_loops.h"
#include "helpers.h"

namespace abreast::test {
namespace {

/// The documented order: neighbours first, then neighbouring pairs.
float tree_sum(std::vector<float> values) {
  for (std::size_t distance = 1; distance < values.size(); distance *= 2) {
    for (std::size_t i = 0; i + distance < values.size(); i += 2 * distance) {
      values[i] += values[i + distance];
    }
  }
  return values[0];
}

/// For a row-major array; bit `k` of `mask` stands for axis `k`.
std::vector<float> tree_sums(const Array& x, unsigned mask) {
  const std::vector<float> values = x.to_vector<float>();
  std::vector<std::vector<float>> groups;
  for (Index flat = 0; flat < x.size(); ++flat) {
    Index group = 0;
    Index weight = 1;
    Index rest = flat;
    for (Index axis = x.ndim() - 1; axis >= 0; rest /= x.shape()[axis--]) {
      if ((mask >> axis & 1) != 0) continue;
      group += rest % x.shape()[axis] * weight;
      weight *= x.shape()[axis];
    }
    groups.resize(weight);
    groups[group].push_back(values[flat]);
  }
  std::vector<float> sums;
  sums.reserve(groups.size());
  for (const std::vector<float>& group : groups) sums.push_back(tree_sum(group));
  return sums;
}

TEST(Sum, IsOneFixedTreeAlongAnyAxes) {
  const Shape shapes[] = {{2},          {3},       {33},         {1003},        {4097},
                          {300'001},    {129, 17}, {5, 9001},    {9001, 3},     {700, 300},
                          {20'000, 16}, {7, 1, 5}, {3, 130, 19}, {37, 5, 41, 2}};
  for (const Shape& shape : shapes) {
    const Array x = random_array(shape, DType::float32, shape[0]);
    for (unsigned mask = 1; mask < 1U << shape.size(); ++mask) {
      Shape axes;
      for (Index axis = 0; axis < x.ndim(); ++axis) {
        if ((mask >> axis & 1) != 0) axes.push_back(axis);
      }
      EXPECT_EQ(sum(x, axes).to_vector<float>(), tree_sums(x, mask))
          << to_string(shape) << " over " << to_string(axes);
    }
  }
}

TEST(Sum, HasTheSameBitsFusedOrNot) {
  const Array a = random_array({301, 403}, DType::float32, 1);
  const Array b = random_array({403}, DType::float32, 2);
  const Array product = a * b;
  const float expected = tree_sum(product.to_vector<float>());
  EXPECT_EQ(sum(product).item<float>(), expected);
  const auto steps = steps_of([&] { EXPECT_EQ(sum(a * b).item<float>(), expected); });
  EXPECT_EQ(steps.front().name, "multiply+sum");
}

TEST(Sum, GoesInMemoryOrder) {
  const Array rows = random_array({211, 307}, DType::float32, 1);
  EXPECT_EQ(sum(transpose(rows)).item<float>(), tree_sum(rows.to_vector<float>()));
  const Array patch = rows(Slice{3, 200, 2}, Slice{.step = -3});
  EXPECT_EQ(sum(patch).item<float>(), tree_sum(patch.to_vector<float>()));
}

TEST(Sum, DoesNotDriftInFloat32) {
  constexpr Index count = Index{1} << 25;
  EXPECT_EQ(sum(ones({count}, DType::float32)).item<float>(), 33554432);
  const Array columns = ones({count, 2}, DType::float32);
  EXPECT_EQ(doubles(sum(columns, 0)), (Doubles{33554432, 33554432}));
}

TEST(Reductions, HaveNumPysTypesAndValues) {
  const Array a = reshape(asarray<std::int8_t>({100, 100, 3, -4, 5, 6}), {2, 3});
  EXPECT_EQ(sum(a).dtype(), DType::int64);
  EXPECT_EQ(sum(a).item<int>(), 210);
  EXPECT_EQ(sum(a > 4).item<int>(), 4);
  EXPECT_EQ(sum(astype(a, DType::uint8)).dtype(), DType::uint64);
  EXPECT_EQ(integers(prod(a, -1)), (Integers{30000, -120}));
  EXPECT_EQ(doubles(mean(a, 0)), (Doubles{48, 52.5, 4.5}));
  EXPECT_EQ(doubles(var(a, 0)), (Doubles{2704, 2256.25, 2.25}));
  EXPECT_EQ(doubles(stddev(a(Slice{}, 2), 0, false, 1)), Doubles{std::sqrt(4.5)});
  EXPECT_EQ(min(a, 1, true).shape(), (Shape{2, 1}));
  EXPECT_EQ(integers(max(a, 0)), (Integers{100, 100, 6}));
  EXPECT_EQ(integers(any(a < 0, 1)), (Integers{0, 1}));
  EXPECT_EQ(integers(all(a - 3, 0)), (Integers{1, 1, 0}));
  EXPECT_EQ(sum(a, Shape()).shape(), a.shape());
  const Array z = asarray({Complex(1, 2), Complex(3, -2)});
  EXPECT_EQ(prod(z).item<Complex>(), Complex(7, 4));
  EXPECT_EQ(var(z).item<double>(), 5);
  EXPECT_THAT(error_of(Error::Kind::value, [&] { sum(a, 2); }),
              HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(error_of(Error::Kind::value, [&] { sum(a, {1, -1}); }), HasSubstr("twice"));
}

TEST(Extremes, NaNWins) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Array v = asarray({2.0, nan, -4.0, nan});
  EXPECT_TRUE(std::isnan(min(v).item<double>()));
  EXPECT_TRUE(std::isnan(max(v).item<double>()));
  EXPECT_EQ(argmin(v).item<int>(), 1);
  EXPECT_EQ(argmax(v).item<int>(), 1);
}

TEST(Extremes, PositionsAreTheFirstInRowMajorOrder) {
  const Array a = asarray(Doubles{1, 9, 9, 0, 0, 3}, {2, 3}, Order::column_major);
  EXPECT_EQ(argmax(a).item<int>(), 1);
  EXPECT_EQ(argmin(a).item<int>(), 2);
  EXPECT_EQ(integers(argmax(a, 0)), (Integers{1, 0, 1}));
  EXPECT_EQ(argmin(a, 1, true).shape(), (Shape{2, 1}));
}

// These two also bring each GPU kernel before the compiler. tests/python has the hard cases.
TEST(Cumulative, TotalsRunAlongAnAxis) {
  constexpr Index count = 40'000;
  for (const DType dtype : {DType::int64, DType::complex128}) {
    EXPECT_TRUE(
        same_bits(cumulative_sum(ones({count}, dtype)), astype(arange(1, count + 1), dtype)));
  }
  EXPECT_EQ(doubles(cumulative_prod(matrix({1, 2, 3, 4}, {2, 2}), 0)), (Doubles{1, 2, 3, 8}));
}

TEST(Sorting, TiesKeepTheirOrder) {
  const Array x = asarray({2.0, 1.0, 2.0, 3.0});
  EXPECT_EQ(doubles(sort(x)), (Doubles{1, 2, 2, 3}));
  for (const DType dtype : {DType::int8, DType::float64})
    EXPECT_EQ(integers(argsort(astype(x, dtype), 0, /*descending=*/true)), (Integers{3, 0, 2, 1}));
}

TEST(Sorting, EachInstructionSetRanksKeys) {
  const std::uint64_t keys[16] = {5, ~std::uint64_t{0}, 5, 1, 9, 5, 0, 1, 5, 7, 1};
  for (const detail::TileLoops* loops : detail::supported_tile_loops()) {
    Integers ranks(16);
    loops->rank(keys, ranks.data(), 11);
    ranks.resize(11);
    EXPECT_EQ(ranks, (Integers{4, 10, 5, 1, 9, 6, 0, 2, 7, 8, 3})) << loops->name;
  }
}

TEST(Large, IndicesHave64Bits) {
  if (device_count() == 3 && !shares_are_pinned()) GTEST_SKIP() << "is long, and may not be split";
  const Array bytes = zeros({(Index{1} << 31) + 8}, DType::uint8);
  bytes[-3] = 1;
  EXPECT_EQ(argmax(bytes).item<Index>(), 2147483653);
}

}  // namespace
}  // namespace abreast::test
