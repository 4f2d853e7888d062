// Plain loops: what is batched and fused, and that it changes no result.

#include <algorithm>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "helpers.h"

namespace abreast::test {
namespace {

using Arrays = std::vector<Array>;

Arrays separate_arrays(int count, const Shape& shape, DType dtype) {
  Arrays arrays;
  for (int i = 0; i < count; ++i) arrays.push_back(random_array(shape, dtype, i));
  return arrays;
}

Index rows_in_all(const StepRecord& step) {
  const Integers rows = rows_of(step);
  return std::reduce(rows.begin(), rows.end());
}

/// Runs `body` for each member, and checks that this takes only batches of all members, and gives
/// what it gives with a wait after each.
void expect_batches(int count, double tolerance, const std::function<Array(int)>& body) {
  Arrays results;
  const auto steps = steps_of([&] {
    for (int i = 0; i < count; ++i) results.push_back(body(i));
  });
  ASSERT_FALSE(steps.empty());
  for (const StepRecord& step : steps) {
    EXPECT_EQ(rows_in_all(step), count) << step.name;
    EXPECT_TRUE(!shares_are_pinned() || step.devices.size() == device_count()) << step.name;
  }
  for (int i = 0; i < count; ++i) {
    const Array alone = body(i);
    EXPECT_LE(relative_error(results[i], alone.to_vector<Complex>()), tolerance) << i;
  }
}

TEST(Loops, FormulasOnSeparateArraysAreOneBatch) {
  const Arrays x = separate_arrays(12, {33, 20}, DType::float64);
  expect_batches(12, 0, [&](int i) { return x[i] * (i + 1) - x[(i * 5 + 1) % 12][0]; });
  expect_batches(12, 0, [&](int i) { return sum(x[i] * (i + 1), 1); });
}

TEST(Loops, LongSumsOfSeparateArraysAreOneBatch) {
  for (const Index length : {1000, 5000, 32768, 40001}) {
    const Arrays x = separate_arrays(6, {length}, DType::float32);
    expect_batches(6, 0, [&](int i) { return sum(x[i] * (i + 1)); });
  }
}

TEST(Loops, TransformsOfSeparateArraysAreOneBatch) {
  for (const Shape& shape : {Shape{32, 48}, Shape{31, 17}}) {
    const Arrays x = separate_arrays(20, shape, DType::complex64);
    expect_batches(20, 1e-6, [&](int i) { return fft::fft2(x[i]); });
    expect_batches(20, 1e-6, [&](int i) { return fft::irfft2(x[i]); });
    expect_batches(20, 1e-6, [&](int i) { return abs(fft::fftshift(fft::fft2(x[i] * (i + 1)))); });
  }
}

TEST(Loops, ASumInEachTurnLeavesTheTransformsOneBatch) {
  const Arrays x = separate_arrays(8, {200, 256}, DType::complex64);
  expect_batches(8, 1e-6, [&](int i) { return sum(abs(fft::fft2(x[i] * 2))); });
}

TEST(Pipelines, StagesThatDoNotFitTogetherRunApart) {
  const auto scope = use("emu:memory=32M");
  const Array p = ones({64, 128, 128}, DType::complex64);
  const Array y = abs(fft::fft2(ones({3, 64, 128, 128}, DType::complex64) * p + p));
  EXPECT_EQ(y(2, 63, 0, 0).item<double>(), 2 * 128 * 128);
}

TEST(Loops, ProductsOfSeparateArraysAreOneBatch) {
  for (const DType dtype : floating_dtypes) {
    const Arrays x = separate_arrays(12, {20, 36}, dtype);
    const double tolerance = 10 * epsilon(dtype);
    expect_batches(12, tolerance, [&](int i) { return matmul(x[i], transpose(x[11 - i])) * 2; });
    // These factors start at addresses that are less aligned than their rows.
    expect_batches(12, tolerance, [&](int i) {
      const Array part = x[i](Slice(), Slice{i % 3, 30 + i % 3});
      return matmul(transpose(part), x[0]);
    });
  }
}

TEST(Loops, MembersAreUpdatedInPlace) {
  Arrays x = separate_arrays(9, {50}, DType::int32);
  const Array before = stack(x);
  wait();
  EXPECT_EQ(steps_of([&] {
              for (const Array& member : x) member += 3;
            }).size(),
            1);
  EXPECT_TRUE(same_bits(stack(x), before + 3));
}

TEST(Loops, PatchesThatOverlapKeepTheirOrder) {
  std::mt19937 engine(1);
  const Array object = zeros({40, 40}, DType::int64);
  Integers expected(object.size());
  Arrays seen;
  Integers expected_seen;
  for (Index turn = 0; turn < 500; ++turn) {
    const auto y = static_cast<Index>(engine() % 32);
    const auto x = static_cast<Index>(engine() % 32);
    const Array patch = object(Slice{y, y + 8}, Slice{x, x + 8});
    seen.push_back(patch + turn);
    assign(patch, (patch * 3 + turn) % 1009);
    for (Index i = 0; i < 64; ++i) {
      std::int64_t& element = expected[(y + i / 8) * 40 + x + i % 8];
      expected_seen.push_back(element + turn);
      element = (element * 3 + turn) % 1009;
    }
  }
  EXPECT_EQ(integers(object), expected);
  EXPECT_EQ(integers(stack(seen)), expected_seen);
}

TEST(Loops, ABadMemberSpoilsOnlyItsOwnResult) {
  const Array table = arange(10) * 2;
  Arrays results;
  for (Index i = 0; i < 6; ++i)
    results.push_back(take(table, asarray(Integers{i, i == 3 ? 99 : 0})) + 1);
  EXPECT_THAT(error_of(Error::Kind::index, [&] { wait(results[3]); }), HasSubstr("99"));
  for (const Index i : {0, 1, 2, 4, 5}) EXPECT_EQ(integers(results[i]), (Integers{2 * i + 1, 1}));
}

TEST(Loops, WorkStartsWhileTheLoopIsRecorded) {
  const Arrays x = separate_arrays(1000, {64}, DType::float64);
  Arrays results;
  wait();
  const auto in_use = [] {
    Index bytes = 0;
    for (const MemoryUse& use : memory_use()) bytes += use.in_use;
    return bytes;
  };
  const Index before = in_use();
  for (const Array& member : x) results.push_back(member * 2);
  EXPECT_GE(in_use() - before, 700 * 64 * 8);
}

TEST(Loops, AChainFusesAcrossTurnsAndCompilesFewKernels) {
  const Array b = full({100}, -0.5);
  Array a = zeros({100});
  double expected = 0;
  const Explanation explanation;
  for (int turn = 0; turn < 3000; ++turn) {
    a = a * b - (b - a) + turn;
    expected = expected * -0.5 - (-0.5 - expected) + turn;
  }
  EXPECT_EQ(doubles(a), Doubles(100, expected));
  EXPECT_LT(explanation.report().launches, static_cast<Index>(300 * device_count()));
  EXPECT_LT(explanation.report().compiles, 20);
}

TEST(Loops, ALongLoopIsAlwaysCutAtTheSamePlaceOfATurn) {
  const Array x = random_array({64}, DType::complex128, 1);
  Array total = copy(x);
  wait();
  std::set<std::string> names;
  for (const StepRecord& step : steps_of([&] {
         for (int turn = 0; turn < 2000; ++turn)
           total = fft::fft(sin(fft::fft(total + x) * 1e-6) - x);
       })) {
    names.insert(step.name);
  }
  EXPECT_LE(names.size(), 4) << testing::PrintToString(names);
}

TEST(Loops, AnotherThreadFindsTheCallsAfterASeam) {
  for (const int turns : {255, 256, 257, 300, 600}) {
    Array total = zeros({3}, DType::int64);
    wait();
    for (int turn = 0; turn < turns; ++turn) total += 1;
    std::jthread([&] { EXPECT_EQ(integers(total), Integers(3, turns)); }).join();
  }
}

TEST(Pipelines, ARealInverseKeepsAnInputThatIsBroadcast) {
  const Array spectra = random_array({40, 1, 4097}, DType::complex128, 1);
  const fft::Options unscaled = {.norm = fft::Norm::forward};
  const Array signals = fft::irfft(broadcast_to(spectra * 2, {40, 3, 4097}), unscaled);
  EXPECT_LE(relative_error(signals(Slice(), 2), signals(Slice(), 0).to_vector<Complex>()), 1e-14);
}

TEST(Loops, IndicesAreCheckedAgainOnceTheyHaveChanged) {
  const Array table = arange(10) * 2;
  const Array indices = asarray(Integers{9, -10, 3});
  const auto count_steps = [&] {
    return steps_of([&] { EXPECT_EQ(integers(take(table, indices)), (Integers{18, 0, 6})); })
        .size();
  };
  const std::size_t with_check = count_steps();
  EXPECT_LT(count_steps(), with_check);
  const auto complaint = [&](const Array& x) {
    return error_of(Error::Kind::index, [&] { wait(take(x, indices)); });
  };
  EXPECT_THAT(complaint(table(Slice{0, 9})), HasSubstr("index 9"));
  // The check of the old values ends after the write has been recorded.
  assign(indices[2], 4);
  const Array earlier = take(table, indices);
  assign(indices[2], 10);
  EXPECT_EQ(integers(earlier), (Integers{18, 0, 8}));
  EXPECT_THAT(complaint(table), HasSubstr("index 10"));
}

TEST(Pipelines, FormulasShiftsAndPaddingJoinTheirTransforms) {
  const Array x = random_array({24, 20, 40}, DType::complex64, 1);
  const Array h = random_array({32, 48}, DType::complex64, 2);
  const auto pipeline = [&](const std::function<Array(Array)>& after_each) {
    Array y = after_each(fft::fft2(after_each(x * 2), {.s = {32, 48}}));
    y = after_each(h * after_each(fft::fftshift(std::move(y), {1, 2})));
    y = after_each(fft::ifft2(after_each(fft::ifftshift(std::move(y), {1, 2}))));
    return abs(y(Slice(), Slice{2, 20}, Slice{4, 40}));
  };
  Array fused;
  EXPECT_EQ(steps_of([&] { fused = pipeline(std::identity()); }).size(), 1);
  const Array stepwise = pipeline([](Array y) {
    wait(y);
    return y;
  });
  EXPECT_LE(relative_error(fused, stepwise.to_vector<Complex>()), 1e-6);
}

}  // namespace
}  // namespace abreast::test
