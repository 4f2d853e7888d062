#include "graph/queue.h"
#include "helpers.h"

namespace abreast::test {
namespace {

std::vector<std::string> names_of(const std::function<void()>& action) {
  std::vector<std::string> names;
  for (const StepRecord& step : steps_of(action)) names.push_back(step.name);
  return names;
}

using Names = std::vector<std::string>;

TEST(Plan, FusesAFormulaIntoOneStep) {
  const Array a = random_array({100}, DType::float64, 1);
  const Array b = random_array({100}, DType::float32, 2);
  EXPECT_EQ(names_of([&] { wait(a * b - (b - a)); }).size(), 1);
  EXPECT_EQ(names_of([&] { wait(sum(square(a - b))); }), Names{"subtract+square+sum"});
  EXPECT_EQ(names_of([&] {
              const Array kept = a * b;
              wait(kept, kept + 1);
            }),
            Names{"multiply+add"});
  EXPECT_EQ(names_of([&] {
              for (int i = 0; i < 10; ++i) a += b;
            }),
            Names{"add"});
}

TEST(Plan, BatchesLoopsOverSlices) {
  const Array x = random_array({8, 6, 6}, DType::float64, 1);
  const Array out = empty({8, 6, 6});
  EXPECT_EQ(names_of([&] {
              for (Index i = 7; i >= 0; --i) out[i] = matmul(x[i], x[0]);
            }),
            Names{"matmul"});
  EXPECT_LE(relative_error(out, matmul(x, x[0]).to_vector<Complex>()), 1e-15);
  EXPECT_EQ(names_of([&] {
              for (Index i = 0; i < 6; ++i) out(ellipsis, i) = x(ellipsis, i) * 2 + 1;
            }),
            Names{"multiply+add"});
  EXPECT_TRUE(same_bits(out, x * 2 + 1));
}

TEST(Plan, JoinsAnFftWithItsNeighbours) {
  const Array x = random_array({37, 64, 64}, DType::complex64, 1);
  const Array spectrum = fft::fft2(x * 2);
  const Array expected = sum(abs(spectrum), 2);
  wait(expected);
  Array result;
  EXPECT_EQ(names_of([&] { result = sum(abs(fft::fft2(x * 2)), 2); }),
            Names{"multiply > fft2 > abs+sum"});
  EXPECT_LE(relative_error(result, expected.to_vector<Complex>()), 1e-6);
}

TEST(Plan, DoesNotJoinStepsThatMixRows) {
  const Array x = random_array({600, 600}, DType::complex64, 1);
  const Array spectrum = fft::fft(x * 2);
  const Array expected = flip(spectrum, 0) + transpose(spectrum);
  wait(expected);
  {
    const Array again = fft::fft(x * 2);
    assign(x, flip(again, 0) + transpose(again));
  }
  EXPECT_LE(relative_error(x, expected.to_vector<Complex>()), 1e-6);
}

TEST(Schedule, MovesOnlyWhatEachShareNeedsAndOnlyOnce) {
  const auto scope = use("emu:share=1,emu:share=3");
  const Array x = random_array({400, 10}, DType::float64, 1);
  const Array row = random_array({10}, DType::float64, 2);
  Array y;
  const StepRecord first = steps_of([&] { y = x * row; }).at(0);
  EXPECT_EQ(rows_of(first), (Integers{100, 300}));
  EXPECT_EQ(moved_by(first), (Integers{101L * 80, 301L * 80}));
  EXPECT_EQ(moved_by(steps_of([&] { y += x; }).at(0)), (Integers{0, 0}));
  const StepRecord stencil = steps_of([&] { y[{0, -2}] + y[{2, 400}]; }).at(0);
  EXPECT_EQ(moved_by(stencil), (Integers{2L * 80, 0}));

  const auto explanation = explain();
  doubles(y);
  doubles(y);
  EXPECT_EQ(explanation.report().bytes_moved, 400 * 80);
}

TEST(Schedule, APatchCostsThePatch) {
  const auto scope = use("emu");
  const Array object = random_array({1000, 1000}, DType::float64, 1);
  const StepRecord step = steps_of([&] { object(Slice{500, 510}, Slice{20, 30}) += 1; }).at(0);
  EXPECT_LE(moved_by(step)[0], 10 * 1000 * 8);
}

TEST(Schedule, WithoutSharesSmallStepsStayOnTheHostAndLargeOnesGoBySpeed) {
  const auto scope = use("emu:slowdown=3,cpu:threads=1");
  const Array small = random_array({100}, DType::float64, 1);
  const StepRecord cheap = steps_of([&] { small + 1; }).at(0);
  ASSERT_EQ(cheap.devices.size(), 1);
  EXPECT_EQ(cheap.devices[0].name, "cpu");
  const auto unequal = use("emu:slowdown=3,emu");
  const Integers rows = rows_of(steps_of([] { sin(arange(1'000'000)); }).at(0));
  EXPECT_EQ(rows, (Integers{250'000, 750'000}));
}

TEST(Plan, ASumOverFewWideRowsIsOneStepBesideTheCpu) {
  const Array x = ones({16, 300'000});
  const auto scope = use("emu,cpu");
  EXPECT_EQ(names_of([&] { wait(sum(x, 0)); }), Names{"sum"});
}

TEST(Schedule, DataStaysWhereItWasMade) {
  const auto scope = use("emu,emu:slowdown=2");
  const Array x = sin(arange(1'000'000));
  wait(x);
  EXPECT_EQ(moved_by(steps_of([&] { x * 2; }).at(0)), (Integers{0, 0}));
}

TEST(Schedule, AnArrayTooLargeForOneDeviceIsSpread) {
  const auto scope = use("emu:memory=3M,emu:memory=7M");
  const Array x = arange(1'100'000);
  EXPECT_EQ(sum(x).item<Index>(), Index{1'100'000} * 1'099'999 / 2);
}

TEST(Seam, HidesNoWriteWhileTheCallsLeftOverAreNotedAfresh) {
  const Array x = empty({4}, DType::float64);
  auto& storage = detail::TrackedStorage::of(x.view());
  auto& queue = detail::Queue::of_this_thread();
  detail::TrackedStorage::Queues none;
  storage.note_use(queue, queue.round(), {0, 32}, /*writes=*/true, none);
  storage.note_use(queue, queue.round() + 1, {0, 32}, /*writes=*/false, none);
  EXPECT_EQ(storage.conflicts_with({0, 32}, /*writes=*/false).size(), 1);
}

TEST(Report, AddsUpRepeatsAndNests) {
  const auto scope = use("emu:share=1,cpu:share=1");
  const Array x = random_array({256}, DType::float64, 1);
  const auto outer = explain();
  EXPECT_EQ(steps_of([&] { x + 1; }).size(), 1);
  x + 2;
  const Report report = outer.report();
  EXPECT_EQ(report.launches, 4);
  EXPECT_EQ(report.bytes_moved, 1024);
  EXPECT_THAT(to_string(report),
              testing::ContainsRegex("\nadd +2 .* emu0 +128 .* 1.0 KiB .*\n +cpu +128 .* 0 B\n"));
}

}  // namespace
}  // namespace abreast::test
