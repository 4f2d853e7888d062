#include <cmath>

#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

/// `count` indices below `extent`, in no order and with repeats.
Integers scrambled(Index count, Index extent) {
  Integers indices(count);
  for (Index i = 0; i < count; ++i) indices[i] = (i * i * 7919 + i) % extent;
  return indices;
}

TEST(Gather, PutsTheAxesOfIndexArraysWhereNumpyDoes) {
  const Array x = reshape(arange(24), {2, 3, 4});
  const Array pair = asarray({1, -2});
  EXPECT_EQ(integers(gather(x, {Slice{}, pair, pair})), (Integers{5, 6, 17, 18}));
  const Array apart = gather(x, {pair, Slice{}, pair});
  EXPECT_EQ(apart.shape(), (Shape{2, 3}));
  EXPECT_EQ(integers(apart), (Integers{13, 17, 21, 2, 6, 10}));
}

TEST(Masks, SelectInRowMajorOrder) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    const Array x = random_array({301, 97}, DType::int32, 1, order);
    Integers values;
    Integers places;
    for (Index place = 0; const Index value : integers(x)) {
      if (value > 40) {
        values.push_back(value);
        places.push_back(place);
      }
      ++place;
    }
    EXPECT_EQ(integers(gather(x, {x > 40})), values);
    EXPECT_EQ(integers(flatnonzero(x > 40)), places);
    const std::vector<Array> indices = nonzero(x > 40);
    EXPECT_EQ(integers(indices[0] * 97 + indices[1]), places);
    EXPECT_EQ(gather(x, {x > 1000}).size(), 0);
  }
  EXPECT_THAT(error_of(Kind::index, [] { gather(ones({3}), {ones({4}) > 0}); }),
              HasSubstr("a mask of the shape (4,) does not match the shape (3,)"));
}

TEST(Masks, TakeOneValueOrOneForEachElement) {
  const Array x = arange(6);
  scatter(x, {x % 2 == 0}, -1);
  scatter(x, {x > 0}, asarray({7, 8, 9}));
  EXPECT_EQ(integers(x), (Integers{-1, 7, -1, 8, -1, 9}));
}

TEST(Scatter, KeepsTheLastValueForAnElement) {
  for (const auto& [count, size] : {std::pair(100, 1009), {50'000, 1009}, {2000, 1'000'000}}) {
    const Integers indices = scrambled(count, 1009);
    Integers expected(size, -1);
    for (Index i = 0; i < count; ++i) expected[indices[i]] = i;
    const Array x = full({size}, -1);
    scatter(x, {asarray(indices)}, arange(count));
    EXPECT_EQ(integers(x), expected);
  }
}

TEST(Scatter, AddsAllValuesForAnElementInEachDtype) {
  const Integers indices = scrambled(3000, 211);
  Integers expected(211, 1);
  for (const Index index : indices) ++expected[index];
  for (const DType dtype : all_dtypes()) {
    const Array x = ones({211}, dtype);
    scatter_add(x, {asarray(indices)}, ones({3000}, dtype));
    EXPECT_TRUE(same_bits(x, astype(asarray(expected), dtype)));
  }
}

TEST(Scatter, ReadsItsValuesAndIndicesBeforeItWrites) {
  const Array x = asarray<Index>({1, 2, 3, 0});
  scatter(x, {x}, x * 10);
  EXPECT_EQ(integers(x), (Integers{0, 10, 20, 30}));
  scatter(x, {asarray({3, 2, 1, 0})}, x);
  EXPECT_EQ(integers(x), (Integers{30, 20, 10, 0}));
}

TEST(Scatter, WritesNothingIfAnIndexIsBad) {
  const Array x = zeros({5});
  scatter(x, {asarray({0, 9, 1})}, 1);
  EXPECT_THAT(error_of(Kind::index, [&] { doubles(x); }), HasSubstr("index 9"));
  EXPECT_EQ(doubles(x), Doubles(5, 0));
}

TEST(Joining, ConcatStackAndRoll) {
  const Array x = reshape(arange(6), {2, 3});
  EXPECT_EQ(doubles(concat({x, full({2, 1}, 0.5)}, 1)), (Doubles{0, 1, 2, 0.5, 3, 4, 5, 0.5}));
  EXPECT_EQ(integers(stack({x[0], x[1]}, -1)), (Integers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(integers(roll(x, {1, -1}, {0, 1})), (Integers{4, 5, 3, 1, 2, 0}));
  EXPECT_EQ(integers(roll(x, {8})), (Integers{4, 5, 0, 1, 2, 3}));
  EXPECT_EQ(doubles(fft::fftshift(fft::fftfreq(5, 0.2))), (Doubles{-2, -1, 0, 1, 2}));
  EXPECT_THAT(error_of(Kind::value, [&] { concat({x, transpose(x)}); }),
              HasSubstr("the shapes (2, 3) and (3, 2) may differ only along axis 0"));
}

TEST(Counting, BincountAddsCountsOrWeights) {
  const Integers values = scrambled(100'003, 37);
  Integers expected(40);
  for (const Index value : values) ++expected[value];
  EXPECT_EQ(integers(bincount(asarray(values), std::nullopt, 40)), expected);
  EXPECT_EQ(integers(bincount(asarray(values), full({100'003}, 0.5), 40) * 2), expected);
  EXPECT_THAT(error_of(Kind::value, [] { bincount(asarray({1, -2})); }),
              HasSubstr("-2 is negative"));
}

TEST(Counting, AHistogramsLastBinHoldsItsUpperEdge) {
  const Array x = asarray({0.0, 0.25, 0.5, 1.0, 1.5, -1.0, std::nan("")});
  const auto [counts, edges] = histogram(x, {.bins = 4, .range = std::pair(0.0, 1.0)});
  EXPECT_EQ(integers(counts), (Integers{1, 1, 1, 1}));
  EXPECT_EQ(doubles(edges), (Doubles{0, 0.25, 0.5, 0.75, 1}));
  EXPECT_EQ(integers(histogram(x, {.bins = asarray({-1.0, 0.3, 0.4, 1.5})}).counts),
            (Integers{3, 0, 3}));
  EXPECT_THAT(error_of(Kind::value, [&] { histogram(x); }), HasSubstr("not finite"));
}

}  // namespace
}  // namespace abreast::test
