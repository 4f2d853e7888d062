#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

TEST(Creation, GivesNumPysValues) {
  EXPECT_EQ(integers(arange(2, 11, 3)), (Integers{2, 5, 8}));
  EXPECT_EQ(integers(arange(3, -1, -2)), (Integers{3, 1}));
  EXPECT_EQ(arange(3, 1).shape(), Shape{0});
  EXPECT_EQ(doubles(arange(0, 1, 0.25)), (Doubles{0, 0.25, 0.5, 0.75}));
  EXPECT_EQ(arange(1, 1.3, 0.1).size(), 4);
  EXPECT_EQ(doubles(linspace(0, 1, 3)), (Doubles{0, 0.5, 1}));
  EXPECT_EQ(linspace(0, 0.3, 50)[-1].item<double>(), 0.3);
  EXPECT_EQ(doubles(eye(2)), (Doubles{1, 0, 0, 1}));
  EXPECT_EQ(full({2}, 7).dtype(), DType::int64);
  EXPECT_EQ(full({}, Complex(1, 2)).item<Complex>(), Complex(1, 2));
  EXPECT_EQ(ones({2}, DType::boolean).to_vector<bool>(), (std::vector{true, true}));
}

TEST(Creation, RefusesBadSizesAtOnce) {
  EXPECT_THAT(error_of(Kind::memory, [] { empty({Index{1} << 32, Index{1} << 32}, DType::uint8); }),
              HasSubstr("(4294967296, 4294967296)"));
  EXPECT_THAT(
      error_of(Kind::memory, [] { broadcast_to(ones({}), {Index{1} << 40, Index{1} << 40}); }),
      HasSubstr("too many"));
  EXPECT_THAT(error_of(Kind::value, [] { zeros({2, -1}); }), HasSubstr("negative"));
  EXPECT_THAT(error_of(Kind::value, [] { arange(0, 1, 0); }), HasSubstr("never"));
  EXPECT_THAT(error_of(Kind::value, [] { matrix({1, 2, 3}, {2, 2}); }), HasSubstr("3 elements"));
  EXPECT_THAT(error_of(Kind::value, [] { Array() + 1; }), HasSubstr("no value"));
}

TEST(Layouts, ColumnMajorStaysColumnMajor) {
  const Array a = asarray(Doubles{1, 4, 2, 5, 3, 6}, {2, 3}, Order::column_major);
  EXPECT_EQ(doubles(a), (Doubles{1, 2, 3, 4, 5, 6}));
  const Array b = a * asarray({1.0, 10.0, 100.0}) + 1;
  EXPECT_TRUE(is_contiguous(b, Order::column_major));
  EXPECT_EQ(doubles(b), (Doubles{2, 21, 301, 5, 51, 601}));
  Doubles columns(6);
  b.copy_to(columns.data(), DType::float64, Order::column_major);
  EXPECT_EQ(columns, (Doubles{2, 5, 21, 51, 301, 601}));
}

TEST(Layouts, AnyRank) {
  const Shape shape = Shape::filled(12, 2);
  const Array a = reshape(arange(4096), shape);
  const Integers reversed = integers(transpose(a) + zeros(shape, DType::int64));
  for (Index i = 0; i < 4096; ++i) {
    Index mirrored = 0;
    for (int bit = 0; bit < 12; ++bit) mirrored |= (i >> bit & 1) << (11 - bit);
    ASSERT_EQ(reversed[i], mirrored);
  }
  EXPECT_EQ(sum(ones(Shape::filled(100, 1)) + 1).item<int>(), 2);
}

TEST(Layouts, EmptyArrays) {
  const Array none = zeros({0, 3});
  EXPECT_EQ((none + ones({3})).shape(), (Shape{0, 3}));
  EXPECT_EQ(doubles(sum(none, 0)), (Doubles{0, 0, 0}));
  EXPECT_EQ(prod(none).item<double>(), 1);
  EXPECT_EQ(max(none, 1).shape(), Shape{0});
  EXPECT_EQ(fft::fft(none).shape(), (Shape{0, 3}));
  EXPECT_EQ(doubles(matmul(transpose(none), none)), Doubles(9, 0));
  EXPECT_EQ(reshape(none, {3, 0, 5}).shape(), (Shape{3, 0, 5}));
  EXPECT_THAT(error_of(Kind::value, [&] { max(none); }), HasSubstr("no elements"));
}

TEST(Slices, FollowPython) {
  const Array v = arange(10);
  EXPECT_EQ(integers(v[{2, 8, 3}]), (Integers{2, 5}));
  EXPECT_EQ(integers(v[Slice{.step = -4}]), (Integers{9, 5, 1}));
  EXPECT_EQ(integers(v[{-3, 100}]), (Integers{7, 8, 9}));
  EXPECT_EQ(integers(v[{100, -100, -5}]), (Integers{9, 4}));
  EXPECT_EQ(integers(v[{3, 9, INT64_MAX}]), Integers{3});
  EXPECT_EQ((v[{5, 5}].size()), 0);
  const Array a = reshape(arange(24), {2, 3, 4});
  EXPECT_EQ(integers(a(ellipsis, -1)), (Integers{3, 7, 11, 15, 19, 23}));
  EXPECT_EQ(a(1, newaxis, ellipsis, newaxis).shape(), (Shape{1, 3, 4, 1}));
  EXPECT_EQ(integers(flip(a, {0, 2})(0, 0)), (Integers{15, 14, 13, 12}));
  EXPECT_THAT(error_of(Kind::index, [&] { a(0, 3); }), HasSubstr("3 is out of range for axis 1"));
  EXPECT_THAT(error_of(Kind::index, [&] { a(0, 0, 0, 0); }), HasSubstr("too many"));
  EXPECT_THAT(error_of(Kind::value, [&] { v[{0, 1, 0}]; }), HasSubstr("step"));
}

TEST(Reshape, IsAViewWhereItCanBe) {
  const Array a = reshape(arange(24), {4, 6});
  reshape(a[{0, 4, 2}], {2, 2, -1})(1, 1, 0) = -1;
  EXPECT_EQ(a(2, 3).item<int>(), -1);
  const Array copied = reshape(transpose(a), {-1});
  copied[1] = 99;
  EXPECT_EQ(integers(copied[{0, 4}]), (Integers{0, 99, 12, 18}));
  EXPECT_EQ(a(1, 0).item<int>(), 6);
  EXPECT_THAT(error_of(Kind::value, [&] { reshape(a, {5, -1}); }),
              HasSubstr("(4, 6) cannot become (5, -1)"));
}

TEST(Writes, GoThroughViews) {
  const Array a = reshape(arange(12), {4, 3});
  a[1][0] = -1;
  EXPECT_EQ(a(1, 0).item<int>(), -1);
  a(Slice{}, 2) *= 10;
  transpose(a)[1] = asarray({0.9, -1.9, 2.5, 3.5});
  EXPECT_EQ(integers(a), (Integers{0, 0, 20, -1, -1, 50, 6, 2, 80, 9, 3, 110}));
}

TEST(Writes, MayOverlapWhatTheyRead) {
  const Array a = matrix({1, 5, 7, 2}, {2, 2});
  a += transpose(a);
  EXPECT_EQ(doubles(a), (Doubles{2, 12, 12, 4}));

  const Array big = random_array({2048, 2048}, DType::float64, 1);
  const Array expected = big + transpose(big);
  big += transpose(big);
  EXPECT_TRUE(same_bits(big, expected));
  EXPECT_TRUE(all(big == transpose(big)).item<bool>());

  const Array v = asarray({10, 20, 30, 40, 50});
  v[Slice{.start = 1}] = v[Slice{.stop = -1}];
  EXPECT_EQ(integers(v), (Integers{10, 10, 20, 30, 40}));
}

TEST(Writes, InterleavedColumnsOfOneKernelBothArrive) {
  const Array a = zeros({1000, 2});
  wait(a);
  a(Slice{}, 0) = arange(1000);
  flip(a, 0)(Slice{}, 1) = a(Slice{}, 0) + 1;
  EXPECT_EQ(doubles(a[0]), (Doubles{0, 1000}));
  EXPECT_EQ(doubles(a[-1]), (Doubles{999, 1}));
}

TEST(Writes, SwapThroughATemporary) {
  const Array a = asarray(Doubles(1000, 1));
  const Array b = asarray(Doubles(1000, 2));
  {
    const Array old = copy(a);
    assign(a, b);
    assign(b, old + a * 0);
  }
  EXPECT_EQ(doubles(a), Doubles(1000, 2));
  EXPECT_EQ(doubles(b), Doubles(1000, 1));
}

TEST(Writes, AreRefusedAtTheCall) {
  const Array b = broadcast_to(asarray({3.0}), {4});
  EXPECT_THAT(error_of(Kind::value, [&] { b += 1; }), HasSubstr("broadcast"));
  EXPECT_THAT(error_of(Kind::value, [&] { b[{0, 2}] = 1; }), HasSubstr("broadcast"));
  const Array whole = arange(4);
  EXPECT_THAT(error_of(Kind::type, [&] { whole *= 0.5; }), HasSubstr("float64"));
  EXPECT_THAT(error_of(Kind::type, [&] { whole[0] = Complex(0, 1); }), HasSubstr("imaginary"));
  EXPECT_THAT(error_of(Kind::value, [&] { whole += ones({2, 4}, DType::int8); }),
              HasSubstr("(2, 4)"));
  EXPECT_EQ(integers(whole), (Integers{0, 1, 2, 3}));
}

TEST(Take, GathersAlongAnyAxis) {
  const Array a = reshape(arange(12), {3, 4});
  EXPECT_EQ(integers(take(a, asarray({2, -3}))), (Integers{8, 9, 10, 11, 0, 1, 2, 3}));
  const Array picked = take(flip(a), reshape(asarray<std::uint8_t>({0, 3}), {2, 1}), 1);
  EXPECT_EQ(picked.shape(), (Shape{3, 2, 1}));
  EXPECT_EQ(integers(picked), (Integers{11, 8, 7, 4, 3, 0}));
  EXPECT_EQ(integers(take_along_axis(a, reshape(asarray({3, 0, 1}), {3, 1}))), (Integers{3, 4, 9}));
  EXPECT_EQ(take(a, zeros({0}, DType::int32)).shape(), (Shape{0, 4}));
  EXPECT_THAT(error_of(Kind::index, [&] { take(a, ones({1})); }), HasSubstr("integers"));
}

TEST(Take, FusesWithWhatFollows) {
  const Array table = random_array({5000}, DType::complex128, 1);
  const Array indices = arange(100'000) * 7919 % 5000;
  const std::vector<Complex> values = table.to_vector<Complex>();
  const std::vector<Complex> doubled = (take(table, indices) * 2).to_vector<Complex>();
  for (Index i = 0; i < indices.size(); ++i) ASSERT_EQ(doubled[i], values[i * 7919 % 5000] * 2.0);
}

}  // namespace
}  // namespace abreast::test
