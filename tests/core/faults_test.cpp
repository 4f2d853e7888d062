// Devices that fail.

#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

/// Eight devices with equal shares, of which one fails at a launch.
std::string eight_with_failure(int which, int launch) {
  std::string list;
  for (int i = 0; i < 8; ++i) {
    list += (i == 0 ? "emu" : ",emu") + (i == which ? ":fail=" + std::to_string(launch) : "") +
            ":share=1";
  }
  return list;
}

TEST(Failure, OthersTakeOverTheRowsAndItIsReportedOnce) {
  const Array x = random_array({800, 4}, DType::float64, 1);
  const Array expected = x * 2 + 1;
  const auto scope = use(eight_with_failure(3, 1));
  testing::internal::CaptureStderr();
  Array y;
  const auto steps = steps_of([&] { y = x * 2 + 1; });
  const auto later = steps_of([&] { y - 1; });
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "abreast: emu3 has failed: its option fail=1 asks for that; going on without it\n");
  EXPECT_EQ(rows_of(steps.at(0)), Integers(7, 100));
  EXPECT_EQ(rows_of(steps.at(1)), (Integers{14, 15, 14, 14, 14, 15, 14}));
  EXPECT_EQ(later.at(0).devices.size(), 7);
  EXPECT_EQ(device_count(), 7);
  EXPECT_TRUE(same_bits(y, expected));
}

TEST(Failure, AnUpdateInPlaceHappensOnce) {
  const Array x = asarray(Doubles(800, 1));
  const auto scope = use(eight_with_failure(5, 1));
  x += 1;
  EXPECT_EQ(doubles(x), Doubles(800, 2));
}

TEST(Failure, ArraysThatWereOnlyThereRaiseAndTheRestStays) {
  const auto scope = use("emu:share=1,emu:fail=3:share=1");
  const Array lost = arange(100);
  wait(lost);
  const Array read_before = arange(100) * 2;
  const Integers values = integers(read_before);
  EXPECT_EQ(sum(ones({100})).item<int>(), 100);

  const auto expect_lost = [](const std::function<void()>& use) {
    EXPECT_THAT(error_of(Kind::device, use), HasSubstr("was only on emu1, which has failed"));
  };
  expect_lost([&] { integers(lost); });
  expect_lost([&] { wait(lost); });
  expect_lost([&] { expose(lost); });
  expect_lost([&] { sum(lost + 1).item<int>(); });
  EXPECT_EQ(sum(lost[{0, 50}]).item<int>(), 49 * 25);
  EXPECT_EQ(integers(read_before + 0), values);
  assign(lost, 7);
  EXPECT_EQ(integers(lost), Integers(100, 7));
}

TEST(Failure, WithNoDeviceLeftWorkIsAnError) {
  {
    const auto scope = use("emu:fail=1");
    for (int i = 0; i < 2; ++i) {
      EXPECT_THAT(error_of(Kind::device, [] { wait(ones({4})); }), HasSubstr("emu0 has failed"));
    }
  }
  EXPECT_EQ(sum(ones({4})).item<int>(), 4);
}

TEST(Failure, AtAnyLaunchGivesTheRightNumbersOrAnError) {
  const Array z = random_array({48, 40}, DType::complex128, 1);
  const CustomKernel count({.name = "count", .cpu = [](const Piece& piece) {
                              *piece.data<double>(1) += static_cast<double>(piece.count);
                            }});
  const auto program = [&] {
    const Array spectrum = fft::fft2(z);
    const Array total = zeros({});
    count(reads(z), accumulates(total));
    const Array product = matmul(spectrum, transpose(z));
    product += sum(spectrum) * total;
    return product;
  };
  const std::vector<Complex> expected = program().to_vector<Complex>();
  int survived = 0;
  int raised = 0;
  for (int launch = 1; launch <= 8; ++launch) {
    for (const char* memory : {"", ":memory=48K"}) {
      std::string list = eight_with_failure(launch - 1, launch);
      list.insert(3, memory);
      const auto scope = use(list);
      try {
        EXPECT_LE(relative_error(program(), expected), 1e-14) << list;
        ++survived;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("has failed"));
        error_of(Kind::device, [] { wait(); });
        ++raised;
      }
    }
  }
  EXPECT_GT(survived, 0);
  EXPECT_GT(raised, 0);
}

TEST(Failure, HalfWayThroughAStreamedUpdateLeavesOnlyTheRestToOthers) {
  for (const int launch : {1, 5, 40}) {
    const Array x = asarray(Doubles(100'000, 1));
    const auto scope =
        use("emu:memory=100K:fail=" + std::to_string(launch) + ":share=1,cpu:share=1");
    x += 1;
    EXPECT_EQ(doubles(x), Doubles(100'000, 2));
    EXPECT_EQ(device_count(), 1);
  }
}

TEST(Failure, SparesCallsThatAreOnlyFusedOrBatchedWithALostArray) {
  const Array rows = asarray(Doubles(40, 1), {10, 4});
  {
    const auto scope = use("emu:fail=2");
    rows[3] += 1;
    wait();
    error_of(Kind::device, [] { wait(ones({5})); });
  }
  const Array lost = rows[3];
  const Array marked = lost + 1;
  error_of(Kind::device, [&] { wait(marked); });
  for (const Array& bad : {lost, marked}) {
    const Array good = asarray(Doubles(4, 1));
    good += 1;
    const Array both = good + bad;
    const Array total = sum(broadcast_to(good + bad, {10'000, 4}));
    EXPECT_EQ(doubles(good), Doubles(4, 2));
    EXPECT_THAT(error_of(Kind::device, [&] { wait(both); }), HasSubstr("only on emu0"));
    EXPECT_THAT(error_of(Kind::device, [&] { wait(total); }), HasSubstr("only on emu0"));
  }
  const Array out = empty({10, 4});
  for (Index i = 0; i < 10; ++i) out[i] = rows[i] * 3;
  EXPECT_EQ(doubles(out[{4, {}}]), Doubles(24, 3));
  EXPECT_THAT(error_of(Kind::device, [&] { wait(out[3]); }), HasSubstr("only on emu0"));

  marked[{0, 2}] = 1;
  marked[{2, 4}] = 2;
  EXPECT_EQ(sum(marked).item<int>(), 6);
  error_of(Kind::device, [] { wait(); });
}

TEST(Failure, NoStepRunsOnWhatWasNeverWritten) {
  Array indices;
  {
    const auto scope = use("emu:fail=2");
    wait(indices = arange(1000));
    error_of(Kind::device, [] { wait(ones({5})); });
  }
  int calls = 0;
  const CustomKernel kernel(
      {.name = "k", .cpu = [&](const Piece&) { ++calls; }, .threaded = false});
  const auto expect_lost = [](const std::function<void()>& use) {
    // These leave their bytes in the pool, for the next array to find.
    wait(full({1000}, Index{1} << 40), full({1000}, Index{1} << 40), full({1000}, Index{1} << 40));
    EXPECT_THAT(error_of(Kind::device, use), HasSubstr("only on emu0"));
  };
  expect_lost([&] { sum(take(ones({1000, 64}), indices, 0)).item<double>(); });
  expect_lost([&] { kernel(reads(indices * 2), writes(empty({1000}))); });
  const Array earlier = indices + 1;
  expect_lost([&] { wait(earlier); });
  expect_lost([&] { kernel(reads(earlier), writes(empty({1000}))); });
  EXPECT_EQ(calls, 0);
  assign(earlier, 3);
  kernel(reads(earlier), writes(empty({1000})));
  EXPECT_EQ(calls, 1);
  error_of(Kind::device, [] { wait(); });
}

}  // namespace
}  // namespace abreast::test
