#include <malloc.h>

#include <regex>

#include "helpers.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::test {
namespace {

using detail::MiB;

/// The most that `action` adds to the memory in use, summed over the devices.
Index extra_peak(const std::function<void()>& action) {
  wait();
  reset_peak_memory();
  Index extra = 0;
  for (const MemoryUse& use : memory_use()) extra -= use.in_use;
  action();
  for (const MemoryUse& use : memory_use()) extra += use.peak;
  return extra;
}

/// The host reserves a whole array even for a share, but touches only the share's pages.
Index output_copies() { return device_count() > 1 ? 2 : 1; }

/// Of results that a batch may make before it drops them.
Index for_batches() { return device_count() > 1 || list_has_gpu() ? 64 * MiB : 0; }

/// The devices under test, with shares. Shares that follow measured times may move an input at any
/// step, which takes memory too.
DeviceScope use_steady_shares() {
  std::string list = detail::settings().devices.empty() ? "cpu" : detail::settings().devices;
  if (!shares_are_pinned()) list = std::regex_replace(list, std::regex(",|$"), ":share=1$&");
  return use(list);
}

TEST(Memory, AFusedFormulaTakesOnlyItsOutput) {
  const auto scope = use_steady_shares();
  const Array a = linspace(0, 1, 4 * MiB);
  const Array b = linspace(1, 2, 4 * MiB);
  const auto formula = [&] { wait(sqrt(a * b - (b - a) + 3) * (a + log(b))); };
  formula();  // brings the inputs to where they are used
  EXPECT_LE(extra_peak(formula), output_copies() * 32 * MiB * 105 / 100);
  const auto reduction = [&] { wait(sum(a * b - (b - a))); };
  reduction();
  EXPECT_LE(extra_peak(reduction), MiB);
}

TEST(Memory, AnFftPipelineStoresNoWholeIntermediate) {
  const auto scope = use_steady_shares();
  const Array x = ones({512, 256, 256}, DType::complex64);
  const Array p = random_array({256, 256}, DType::complex64, 1);
  Array result;
  const auto formula = [&] { wait(result = square(abs(fft::fft2(p * x)))); };
  formula();
  const Array expected = square(abs(fft::fft2(p)));
  EXPECT_LE((max(abs(result - expected)) / max(expected)).item<double>(), 1e-5);
  // The output has 128 MiB, and each of the two intermediates would have 256.
  EXPECT_LT(extra_peak(formula), (output_copies() * 128 + 120) * MiB);
}

TEST(Memory, AGatherThatTwoSumsReadIsNotStored) {
  const auto scope = use_steady_shares();
  const Array table = reshape(arange(4096), {64, 64});
  const Array rows = reshape(arange(2048) % 64, {2048, 1});
  const Array columns = arange(1024) % 64;
  Array total;
  Array largest;
  const auto sums = [&](bool overwrite) {
    Array picked = gather(table, {rows, columns});
    total = sum(picked);
    if (overwrite) assign(table, 0);
    largest = max(std::move(picked) + 1);
    wait();
    EXPECT_EQ(total.item<Index>(), Index{512} * 2048 * 4095);
    EXPECT_EQ(largest.item<Index>(), 4096);
  };
  sums(false);
  EXPECT_LE(extra_peak([&] { sums(false); }), 4 * MiB);
  sums(true);
}

TEST(Memory, ResultsThatALoopDropsAreFreedAsItRuns) {
  const auto scope = use_steady_shares();
  const Array x = ones({MiB});
  wait(x + 1);
  EXPECT_LE(extra_peak([&] {
              Array y;
              for (int i = 0; i < 100; ++i) y = x + i;
              wait(y);
            }),
            output_copies() * (for_batches() + 9 * MiB));
}

TEST(Memory, ImportsThatALoopDropsDoNotPileUp) {
  const auto scope = use("cpu");
  const Doubles block(MiB, 1);
  const Array total = zeros({MiB});
  EXPECT_LE(extra_peak([&] {
              for (int i = 0; i < 100; ++i) total += asarray(block);
            }),
            300 * MiB);
  EXPECT_EQ(total[-1].item<int>(), 100);
}

TEST(Memory, ALongLoopStaysFlat) {
  const Array step = asarray({4, 5, 6});
  const Array s = zeros({3}, DType::int32);
  const auto loop = [&](int turns) {
    for (int i = 0; i < turns; ++i) s += step;
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  loop(5000);
  EXPECT_EQ(integers(s), (Integers{20000, 25000, 30000}));
  // Whole multiples of what a queue holds, so that as many calls are waiting at both times.
  const std::size_t before = loop(4096);
  EXPECT_LE(loop(4096 * 20), before + MiB);
}

TEST(Memory, AnAccumulatingLoopDoesNotKeepEveryTerm) {
  const auto scope = use_steady_shares();
  const Array x = ones({512, 512}, DType::complex128);
  const Array total = zeros(x.shape(), x.dtype());
  const auto loop = [&] {
    for (int i = 0; i < 100; ++i) total += fft::fft2(x * i);
    wait(total);
  };
  EXPECT_LE(extra_peak(loop), output_copies() * (for_batches() + 64 * MiB));
  EXPECT_EQ(total(0, 0).item<Complex>(), Complex(4950.0 * 512 * 512));
}

}  // namespace
}  // namespace abreast::test
