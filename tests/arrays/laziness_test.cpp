#include <algorithm>
#include <numeric>

#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

Array bad_gather() { return take(asarray({1.0, 2.0, 3.0, 4.0, 5.0}), asarray({0, 4, 9, -6})); }

std::ptrdiff_t count_named(const std::vector<StepRecord>& steps, const std::string& name) {
  return std::ranges::count(steps, name, &StepRecord::name);
}

TEST(DataErrors, NameTheOperationAndTheFirstBadElement) {
  const Array bad = bad_gather();
  for (int read = 0; read < 2; ++read) {
    EXPECT_EQ(error_of(Kind::index, [&] { doubles(bad); }),
              "take: index 9 is out of range for axis 0 of extent 5 (element 2 of the indices)");
  }
  EXPECT_EQ(sum(arange(4)).item<int>(), 6);

  const Array many = zeros({300, 400}, DType::uint64);
  many(299, 0) = 7;
  many(170, 3) = UINT64_MAX;
  EXPECT_THAT(
      error_of(Kind::index, [&] { wait(take(ones({7}), many)); }),
      HasSubstr(
          "index 18446744073709551615 is out of range for axis 0 of extent 7 (element (170, 3)"));
  EXPECT_THAT(error_of(Kind::value, [] { wait(pow(2, asarray({1, -3}))); }),
              HasSubstr("exponent 1 is -3"));
}

TEST(DataErrors, MarkDependantsAndNothingElse) {
  const Array shared = arange(4) * 2.0;
  const Array dependant = fft::fft(bad_gather() + shared);
  const Array later = sum(dependant);
  EXPECT_EQ(doubles(shared), (Doubles{0, 2, 4, 6}));
  EXPECT_THAT(error_of(Kind::index, [&] { wait(later); }), HasSubstr("index 9"));
  EXPECT_THAT(error_of(Kind::index, [&] { wait(dependant * 2); }), HasSubstr("index 9"));
}

TEST(DataErrors, MarkOnlyTheElementsWrittenAndGoWhenOverwritten) {
  const Array table = zeros({4, 4});
  table(Slice{}, 1) = bad_gather();
  EXPECT_EQ(doubles(table(Slice{}, 2)), Doubles(4, 0));
  EXPECT_THAT(error_of(Kind::index, [&] { doubles(table); }), HasSubstr("index 9"));
  for (Index row = 0; row < 4; ++row) table[row] = 1;
  EXPECT_EQ(doubles(table), Doubles(16, 1));
}

TEST(DataErrors, OfADroppedResultAreRaisedOnceByWait) {
  bad_gather();
  EXPECT_THAT(error_of(Kind::index, [] { wait(); }), HasSubstr("index 9"));
  EXPECT_NO_THROW(wait());
}

TEST(DataErrors, TooLargeAnArrayLeavesTheProcessUsable) {
  const Array huge = ones({Index{1} << 45});
  const Array dependant = huge + flip(huge);
  EXPECT_THAT(error_of(Kind::memory, [&] { wait(dependant); }), HasSubstr("out of memory on"));
  EXPECT_NO_THROW(wait());
  EXPECT_THAT(error_of(Kind::memory, [&] { wait(huge); }), HasSubstr("out of memory on"));
  EXPECT_EQ(sum(ones({10})).item<int>(), 10);
}

TEST(Order, AResultKeepsTheValuesAtItsCall) {
  const Array a = arange(4);
  const Array before = a * 2;
  const Array spectrum = fft::fft(a);
  a += 10;
  EXPECT_EQ(integers(before), (Integers{0, 2, 4, 6}));
  EXPECT_EQ(spectrum[0].item<Complex>(), Complex(6));
}

TEST(ForeignMemory, ImportCopies) {
  Doubles values = {1, 2};
  const Array doubled = asarray(values) * 2;
  values[0] = 100;
  EXPECT_EQ(doubles(doubled), (Doubles{2, 4}));
}

TEST(ForeignMemory, OperationsOnBorrowedMemoryFinishBeforeTheyReturn) {
  Doubles values = {1, 2, 3, 4};
  const Array borrowed = borrow(values.data(), {4});
  const Array first = borrowed * 2;
  values[3] = 40;
  const Array second = borrowed * 2;
  borrowed += 1;
  EXPECT_EQ(values, (Doubles{2, 3, 4, 41}));
  EXPECT_EQ(doubles(first), (Doubles{2, 4, 6, 8}));
  EXPECT_EQ(doubles(second), (Doubles{2, 4, 6, 80}));

  assign(borrow(values.data() + 1, {3}), borrow(values.data(), {3}));
  EXPECT_EQ(values, (Doubles{2, 2, 3, 4}));
  EXPECT_THAT(error_of(Kind::index, [&] { assign(borrowed, bad_gather()); }), HasSubstr("index 9"));
  EXPECT_THAT(error_of(Kind::value, [&] { borrow(std::as_const(values).data(), {4}) += 1; }),
              HasSubstr("constant"));
}

TEST(ForeignMemory, ExposingFinishesWorkAndPinsTheAddress) {
  const Array a = arange(6) * 1.0;
  const Array earlier = a + 1;
  {
    const std::shared_ptr<void> pointer = expose(a[{2, 6}]);
    auto* data = static_cast<double*>(pointer.get());
    EXPECT_EQ(data[0], 2);
    data[0] = -2;
    a *= 10;
    EXPECT_EQ(data[0], -20);
    data[3] = 0.5;
  }
  EXPECT_EQ(doubles(a + 0), (Doubles{0, 10, -20, 30, 40, 0.5}));
  EXPECT_EQ(doubles(earlier), (Doubles{1, 2, 3, 4, 5, 6}));
}

TEST(Stopwatch, DroppedAndRepeatedStatementsAllRun) {
  const Array x = random_array({64, 64}, DType::float64, 1);
  const Array out = empty({64, 64});
  const auto steps = steps_of([&] {
    Array y;
    for (int i = 0; i < 5; ++i) y = sin(x);
    for (int i = 0; i < 5; ++i) assign(out, cos(x));
    for (int i = 0; i < 5; ++i) assign(out, matmul(x, x));
    for (int i = 0; i < 5; ++i) fft::fft2(x);
  });
  for (const char* name : {"cos", "matmul"}) EXPECT_EQ(count_named(steps, name), 5) << name;
  // The others are batches, with a row for each time.
  for (const char* name : {"sin", "fft2"}) {
    const auto batch = std::ranges::find_if(
        steps, [&](const StepRecord& step) { return step.name.ends_with(name); });
    ASSERT_NE(batch, steps.end()) << name;
    const Integers rows = rows_of(*batch);
    EXPECT_EQ(std::reduce(rows.begin(), rows.end()), 5) << name;
  }
}

TEST(Stopwatch, WaitLeavesNothingToDo) {
  const Array x = random_array({1024, 1024}, DType::float64, 1);
  const Array y = matmul(x, x);
  wait();
  EXPECT_TRUE(steps_of([&] { doubles(y); }).empty());
}

TEST(Loops, CompileOnceWhateverTheirScalarsSizesAndOffsets) {
  const Array x = random_array({500}, DType::float64, 1);
  const auto turn = [&](Index i) {
    wait(x[{i, 2 * i + 100}] * (0.5 * static_cast<double>(i)) + i);
  };
  turn(1);
  const auto explanation = explain();
  for (Index i = 2; i < 50; ++i) turn(i);
  EXPECT_EQ(explanation.report().compiles, 0);
  EXPECT_EQ(explanation.report().steps.size(), 48);
}

TEST(Order, UpdatesOfAPatchAllReachALaterReduction) {
  const Array a = reshape(arange(6), {2, 3});
  wait(a);
  a[0] += 1;
  a[0] *= 10;
  EXPECT_EQ(sum(a).item<int>(), 10 + 20 + 30 + 3 + 4 + 5);
  EXPECT_EQ(integers(a), (Integers{10, 20, 30, 3, 4, 5}));
}

TEST(DataErrors, GoWhenAColumnIsOverwrittenElementByElement) {
  const Array table = zeros({4, 4});
  table(Slice{}, 1) = bad_gather();
  EXPECT_THAT(error_of(Kind::index, [&] { wait(table); }), HasSubstr("index 9"));
  for (Index row = 0; row < 4; ++row) table(row, 1) = 1;
  EXPECT_EQ(sum(table).item<int>(), 4);
}

TEST(ForeignMemory, AnyStridesAreBorrowedAndTheOwnerIsKept) {
  auto values = std::make_shared<Doubles>(Doubles{0, 1, 2, 3, 4, 5});
  const std::weak_ptr<Doubles> watch = values;
  {
    const Array odd =
        borrow({.first = &values->back(), .shape = {3}, .strides = {-2}, .owner = values});
    const Array windows = borrow({.first = values->data(), .shape = {2, 2}, .strides = {1, 1}});
    odd *= 10;
    EXPECT_EQ(*values, (Doubles{0, 10, 2, 30, 4, 50}));
    EXPECT_EQ(doubles(windows), (Doubles{0, 10, 10, 2}));
    EXPECT_FALSE(windows.writable());
    values.reset();
    EXPECT_EQ(doubles(odd), (Doubles{50, 30, 10}));
  }
  EXPECT_TRUE(watch.expired());
}

TEST(Loops, ThatRepeatAPlanFollowTheirOwnArraysNumbersAndNames) {
  const Array x = asarray({4.0, 9.0});
  const Array y = asarray({1.0, 2.0});
  const auto formula = [](const Array& a, const Array& b, double scale) {
    return doubles(a * scale - b);
  };
  EXPECT_EQ(formula(x, y, 2), (Doubles{7, 16}));
  EXPECT_EQ(formula(y, x, 2), (Doubles{-2, -5}));
  EXPECT_EQ(formula(x, x, 2), (Doubles{4, 9}));
  EXPECT_EQ(formula(x, y, 3), (Doubles{11, 25}));
  EXPECT_EQ(formula(flip(x), y, 3), (Doubles{26, 10}));
  const Array named = x * 3.0;
  EXPECT_EQ(doubles(named - y), (Doubles{11, 25}));
  EXPECT_EQ(doubles(named), (Doubles{12, 27}));

  const Array z = asarray<Complex>({0, 1, 0, 0});
  EXPECT_EQ(fft::fft(z).to_vector<Complex>()[1], Complex(0, -1));
  EXPECT_EQ(fft::ifft(z, {.norm = fft::Norm::forward}).to_vector<Complex>()[1], Complex(0, 1));
}

}  // namespace
}  // namespace abreast::test
