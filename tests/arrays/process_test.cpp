#include <thread>

#include "helpers.h"
#include "support/fork.h"
#include "support/settings.h"

namespace abreast::test {
namespace {

/// Enough work to start every kind of worker thread.
void work_on_all_threads() {
  const Array x = ones({512, 512});
  EXPECT_EQ(sum(matmul(x, x) + 1).item<double>(), 513.0 * 512 * 512);
  EXPECT_EQ(real(fft::fft2(x))(0, 0).item<double>(), 512 * 512);
}

TEST(Fork, TheChildComputes) {
  work_on_all_threads();
  {
    const auto scope = use("cpu");
    work_on_all_threads();
  }
  EXPECT_EQ(status_in_child([] {
              std::optional<DeviceScope> scope;
              if (list_has_gpu()) scope.emplace("cpu");
              EXPECT_EQ(sum(asarray({1, 2, 3})).item<int>(), 6);
              work_on_all_threads();
            }),
            0);
  work_on_all_threads();
}

TEST(Fork, WhileAnotherThreadComputes) {
  const std::jthread busy([](const std::stop_token& stop) {
    const auto scope = use("cpu");
    while (!stop.stop_requested()) wait(sum(sqrt(arange(100'000))));
  });
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(status_in_child([] {
                const auto scope = use("cpu");
                EXPECT_EQ(sum(ones({1'000'000})).item<int>(), 1'000'000);
              }),
              0);
  }
}

TEST(Fork, ByALibraryInsideAStepDoesNotWaitForThatStep) {
  const detail::PostponeFork inside_a_step;
  EXPECT_EQ(status_in_child([] {}), 0);
}

TEST(Fork, DataThatOnlyAGpuHoldsIsAClearError) {
  if (!list_has_gpu()) GTEST_SKIP() << "needs a GPU";
  const auto scope = use("cuda0");
  const Array on_gpu = arange(1000) * 2;
  wait(on_gpu);
  EXPECT_EQ(
      status_in_child([&] {
        EXPECT_THAT(error_of(Error::Kind::device, [&] { integers(on_gpu); }), HasSubstr("forked"));
        EXPECT_THAT(error_of(Error::Kind::device, [] { wait(ones({3})); }), HasSubstr("forked"));
      }),
      0);
  EXPECT_EQ(on_gpu[-1].item<int>(), 1998);
}

Array global_array;

[[noreturn]] void compute_and_exit() {
  global_array = ones({300, 300});
  const auto work = [] {
    for (const bool waits :
         {true, false}) {  // the second round is only recorded when the thread ends
      fft::fft2(linalg::solve(eye(300), matmul(global_array, global_array)));
      if (waits) wait();
    }
  };
  std::jthread(work).join();
  work();
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

TEST(Exit, IsCleanWithAGlobalArrayAndUnfinishedWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compute_and_exit(), testing::ExitedWithCode(0), "");
}

TEST(Pool, GivesBackWhatItKeeps) {
  const auto scope = use(list_has_gpu() ? "cuda0:memory=200M" : "emu:memory=200M");
  wait(ones({Index{180} << 17}));
  EXPECT_GE(memory_use()[0].cached, Index{180} << 20);
  const Array x = ones({16, 512, 512}, DType::complex64);
  EXPECT_EQ(fft::fft2(x)(15, 0, 0).item<Complex>(), Complex(512 * 512));
  EXPECT_LE(memory_use()[0].in_use + memory_use()[0].cached, Index{200} << 20);
}

TEST(Pool, GivesBackToAnotherPartitionOfAFullGpu) {
  if (detail::settings().devices != "cuda0") GTEST_SKIP() << "needs a GPU to itself";
  const Index most = devices().at(1).memory / 10 * 8;
  wait(ones({most / 8}));
  const auto scope = use("cuda0:sms=rest");
  const Array x = ones({most / 4 / (8 << 20), 1024, 1024}, DType::complex64);
  EXPECT_EQ(fft::fft2(x)(-1, 0, 0).item<Complex>(), Complex(1024 * 1024));
}

TEST(Fork, WhileAnotherThreadReadsTheArrayThatTheChildNeeds) {
  const auto scope = use("cpu");
  const Array shared = arange(1000);
  wait(shared);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) shared[5].item<int>();
  });
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(status_in_child([&] { EXPECT_EQ(sum(shared).item<int>(), 499'500); }), 0);
  }
}

}  // namespace
}  // namespace abreast::test
