// The timer and the report, from C++. tests/python/test_findings.py plants each kind of finding.

#include <malloc.h>

#include <map>

#include "devices/cpu/cpu_device.h"
#include "devices/opening.h"
#include "helpers.h"

namespace abreast::test {
namespace {

using testing::ElementsAre;

TEST(Timeit, ComputesWhatIsReturnedAndWhatIsOnlyRecorded) {
  const auto scope = use("emu");
  const Array x = asarray(Doubles(512, 1));
  const auto check = [](const Timing& timing) {
    EXPECT_EQ(timing.runs, 5);
    EXPECT_THAT(timing.devices, ElementsAre("emu0"));
    EXPECT_GT(timing.least, 0);
  };
  check(timeit([&] { return x * 2; }, {.runs = 5}));
  check(timeit([&] { return std::map<int, std::vector<Array>>{{1, {x * 2}}}; }, {.runs = 5}));
  check(timeit([&] { return std::pair(std::string("name"), x * 2); }, {.runs = 5}));
  check(timeit([&] { x += 1; }, {.runs = 5}));
  EXPECT_EQ(x[0].item<double>(), 7);
}

TEST(Timeit, RefusesBadOptionsAndACallThatDoesNotStopTheClock) {
  EXPECT_THAT(error_of(Error::Kind::value, [] { timeit([] {}, {.runs = -1}); }), HasSubstr("runs"));
  EXPECT_THAT(error_of(Error::Kind::value, [] { time_calls([](const StopClock&) {}); }),
              HasSubstr("did not stop the clock"));
}

TEST(Report, NamesTheCeilingOfAProductOnACardThatIsWeakAtFloat64) {
  const std::string list = "emu:memory=777M";
  auto& card = static_cast<detail::CpuDevice&>(*detail::open_devices(list)[0].device);
  card.set_speeds({.bandwidth = 1e12,
                   .float32_rate = 64e9,
                   .float64_rate = 1e9,
                   .link = {.bandwidth = 1e10},
                   .launch_seconds = 1e-6,
                   .chunk_bytes = 1 << 19});
  constexpr Index n = 200;
  card.inject_clock([](const detail::Task&, const detail::Launch&) { return 4e-9 * n * n * n; });
  const auto scope = use(list);
  const Array a = ones({n, n});
  wait(a);

  const auto explanation = explain();
  wait(matmul(a, a));
  const Report report = explanation.report();
  ASSERT_EQ(report.steps.size(), 1);
  EXPECT_EQ(report.steps[0].bound, "arithmetic");
  EXPECT_NEAR(report.steps[0].of_ceiling, 0.5, 1e-6);
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].kind, "fp64_bound");
  EXPECT_THAT(report.findings[0].text, HasSubstr("64 times as fast"));
  EXPECT_THAT(report.findings[0].text, HasSubstr("have the CPU in the device list"));
}

TEST(Report, ALoopOfEverNewStepsTakesBoundedMemory) {
  const Array x = ones({40'000}, DType::int8);
  wait(x);
  const auto explanation = explain();
  const auto bytes_after = [&](Index first, Index last) {
    for (Index length = first; length < last; ++length) x[Slice{0, length}] *= 1, wait();
    return static_cast<double>(mallinfo2().uordblks);
  };
  const double early = bytes_after(1, 10'000);
  EXPECT_LT(bytes_after(10'000, 40'000) - early, 200e3);

  const Report report = explanation.report();
  EXPECT_EQ(report.launches, 39'999);
  EXPECT_LE(report.steps.size(), 1025);
  EXPECT_LE(report.timeline.size(), 4096);
  EXPECT_LT(to_string(report).size(), 5000);
}

}  // namespace
}  // namespace abreast::test
