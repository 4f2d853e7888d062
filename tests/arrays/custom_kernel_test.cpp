#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "helpers.h"

namespace abreast::test {
namespace {

using Kind = Error::Kind;

std::string on_gpu(const std::string& name, const std::string& parameters,
                   const std::string& body) {
  return "extern \"C\" __global__ void " + name + "(long long offset, long long count, " +
         parameters +
         ") { const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; if (i >= "
         "count) return; " +
         body + " }";
}

/// `y = a * x + y`, plus the number of the row.
const CustomKernel& axpy() {
  static const CustomKernel kernel(
      {.name = "axpy",
       .cpu =
           [](const Piece& piece) {
             for (Index i = 0; i < piece.count; ++i) {
               piece.data<double>(2)[i] += piece.number<float>(0) * piece.data<const double>(1)[i] +
                                           static_cast<double>(piece.offset + i);
             }
           },
       .cuda = on_gpu("axpy", "float a, const double* x, double* y",
                      "y[i] += a * x[i] + (offset + i);")});
  return kernel;
}

const CustomKernel& difference() {
  static const CustomKernel kernel(
      {.name = "difference",
       .cpu =
           [](const Piece& piece) {
             const auto* x = piece.data<const double>(0);
             for (Index i = 0; i < piece.count; ++i) piece.data<double>(1)[i] = x[i + 4] - x[i];
           },
       .cuda = on_gpu("difference", "const double* x, double* y", "y[i] = x[i + 4] - x[i];")});
  return kernel;
}

const CustomKernel& tally() {
  static const CustomKernel kernel(
      {.name = "tally",
       .cpu =
           [](const Piece& piece) {
             for (Index i = 0; i < piece.count; ++i) {
               const Index key = piece.data<const Index>(0)[i];
               piece.data<int>(2)[key] += piece.data<const int>(1)[key];
             }
           },
       .cuda = on_gpu("tally", "const long long* keys, const int* weights, int* sums",
                      "atomicAdd(sums + keys[i], weights[keys[i]]);")});
  return kernel;
}

Array whole_numbers(Index count) { return arange(0, count, 1, DType::float64); }

TEST(CustomKernel, GetsItsRowsAndNumbers) {
  for (const Index count : {0, 1, 2, 1003, 300'000}) {
    const Array x = whole_numbers(count);
    const Array y = ones({count});
    const auto steps = steps_of([&] {
      for (int i = 0; i < 6; ++i) axpy()(0.5F, reads(x), updates(y));
    });
    EXPECT_TRUE(same_bits(y, 9 * x + 1));
    if (shares_are_pinned() && count > 2) {
      EXPECT_EQ(steps.back().devices.size(), device_count());
      EXPECT_EQ(bytes_moved({steps.back()}), 0);
    }
  }
}

TEST(CustomKernel, ExchangesHalosAndMayOverwriteItsInput) {
  const Array x = square(whole_numbers(1000));
  const Array y = empty({996});
  difference()(reads(x, 2), writes(y));
  EXPECT_TRUE(same_bits(y, 8 * whole_numbers(996) + 16));
  difference()(reads(x, 2), writes(x[{2, -2}]));
  EXPECT_TRUE(same_bits(x[{2, -2}], y));
}

TEST(CustomKernel, AccumulatesOntoWhatIsThere) {
  const Array keys = arange(700'000) % 7;
  const Array sums = full({9}, 1, DType::int32);
  const Array weights = arange(0, 7, 1, DType::int32);
  for (int i = 0; i < 2; ++i) tally()(reads(keys), reads_all(weights), accumulates(sums[{1, 8}]));
  {
    const auto streamed = use(list_has_gpu() ? "cuda0:memory=1M" : "emu:memory=1M");
    tally()(reads(keys), reads_all(weights), accumulates(sums[{1, 8}]));
  }
  EXPECT_EQ(integers(sums),
            (Integers{1, 1, 300'001, 600'001, 900'001, 1'200'001, 1'500'001, 1'800'001, 1}));
}

TEST(CustomKernel, StreamsOneLaunchAtATimeAndCountsEachRowOnce) {
  std::atomic<int> inside = 0;
  for (const bool threaded : {false, true}) {
    const CustomKernel count({.name = "count",
                              .cpu =
                                  [&](const Piece& piece) {
                                    EXPECT_TRUE(++inside == 1 || threaded);
                                    std::this_thread::sleep_for(std::chrono::microseconds(200));
                                    *piece.data<double>(1) += static_cast<double>(piece.count);
                                    --inside;
                                  },
                              .threaded = threaded});
    // The larger sum leaves room for one thread's copy only.
    for (const Index size : {1, 35'000}) {
      const Array x = asarray(Doubles(200'000, 1), {2000, 100});
      const Array sums = asarray(Doubles(size, 0));
      const auto scope = use("emu:threads=4:memory=1M");
      count(reads(x), accumulates(sums));
      EXPECT_EQ(sums[0].item<int>(), 2000);
    }
  }
}

TEST(CustomKernel, TakesViewsWithGapsAndBorrowedMemory) {
  const Array table = zeros({100, 3});
  axpy()(2.0F, reads(flip(whole_numbers(100))), updates(table(Slice{}, 1)));
  EXPECT_TRUE(same_bits(sum(table, 1), 198 - whole_numbers(100)));
  Doubles mine(50, 1);
  axpy()(1.0F, reads(ones({50})), updates(borrow(mine.data(), {50})));
  EXPECT_EQ(mine, doubles(whole_numbers(50) + 2));
}

TEST(CustomKernel, SetsUpEachDeviceOnce) {
  std::mutex mutex;
  std::multiset<std::string> set_up;
  std::atomic<Index> rows = 0;
  const auto check_state = [&](const Piece& piece) {
    EXPECT_EQ(piece.state<std::string>(), piece.device);
    EXPECT_EQ(piece.gpu.has_value(), piece.stream != nullptr);
    rows += piece.count;
  };
  const CustomKernel kernel({.name = "stateful",
                             .cpu = check_state,
                             .launch = check_state,
                             .setup = [&](const Site& site) {
                               const std::scoped_lock lock(mutex);
                               return *set_up.emplace(site.device);
                             }});
  const Array x = zeros({1000});
  for (int i = 0; i < 3; ++i) kernel(updates(x));
  EXPECT_EQ(rows, 3000);
  for (const std::string& device : set_up) EXPECT_EQ(set_up.count(device), 1);
  if (shares_are_pinned()) {
    EXPECT_EQ(set_up.size(), device_count());
  }
}

TEST(CustomKernel, WhatACallbackThrowsReachesTheCallerAndMarksTheResult) {
  const Array x = zeros({100});
  const auto call_with = [&](const CustomKernel::Callback& callback) {
    CustomKernel({.name = "k", .cpu = callback, .launch = callback})(writes(x));
  };
  EXPECT_THROW(call_with([](const Piece&) { throw std::domain_error("no"); }), std::domain_error);
  EXPECT_THROW(doubles(x), std::domain_error);
  EXPECT_THAT(error_of(Kind::value, [&] { call_with([&](const Piece&) { doubles(x); }); }),
              HasSubstr("callback cannot use Abreast"));
  EXPECT_THAT(error_of(Kind::value, [&] { call_with([&](const Piece&) { x + 1; }); }),
              HasSubstr("callback cannot use Abreast"));
  EXPECT_THAT(
      error_of(Kind::type, [&] { call_with([](const Piece& piece) { piece.data<float>(0); }); }),
      HasSubstr("is float64, not float32"));
  EXPECT_THAT(
      error_of(Kind::index, [&] { call_with([](const Piece& piece) { piece.number<int>(1); }); }),
      HasSubstr("has 1 arguments"));
}

TEST(CustomKernel, RefusesCallsThatMakeNoSense) {
  const Array x = zeros({10});
  const std::pair<std::function<void()>, const char*> cases[] = {
      {[&] { difference()(reads(x, 2), writes(x)); },
       "argument 1 has 10 rows, and those before it have 6"},
      {[&] { difference()(reads(x, 6), writes(x)); }, "a halo of 6 does not fit 10 rows"},
      {[&] { difference()(writes(x), updates(x)); }, "overlap"},
      {[&] { difference()(reads(x)); }, "no result"},
      {[&] { difference()(reads_all(x), accumulates(x)); }, "no argument has rows"},
      {[&] { difference()(writes(broadcast_to(x[0], {4}))); }, "read-only"},
      {[&] { CustomKernel({.name = "k"}); }, "has no code"}};
  for (const auto& [action, cause] : cases)
    EXPECT_THAT(error_of(Kind::value, action), HasSubstr(cause));
  const auto scope = use("cpu");
  const CustomKernel gpu_only({.name = "k", .cuda = on_gpu("k", "double* x", "")});
  EXPECT_THAT(error_of(Kind::device, [&] { gpu_only(writes(x)), wait(x); }),
              HasSubstr("k has code only for a GPU, and the devices are cpu"));
}

struct Particle {
  double position[2];
  float charge;
  std::int32_t label;
};

TEST(Structs, AreSplitWholeAndHaveFields) {
  std::vector<Particle> mine(500);
  for (int i = 0; i < 500; ++i) mine[i] = {{1.0 * i, 2.0 * i}, 0.5F, i};
  const CustomKernel move({.name = "move",
                           .cpu =
                               [](const Piece& piece) {
                                 for (Particle& p : std::span(piece.data<Particle>(0), piece.count))
                                   p.position[1] += p.label;
                               },
                           .cuda = "struct P { double x, y; float charge; int label; };" +
                                   on_gpu("move", "P* p", "p[i].y += p[i].label;")});
  for (const Array& particles : {asarray_of_structs(mine), borrow_structs(mine.data(), 500)}) {
    field(particles, &Particle::label) *= 2;
    move(updates(particles));
    field(particles, &Particle::charge) = sum(field(particles, &Particle::position), 1);
    const std::shared_ptr<Particle[]> result = expose_structs<Particle>(particles);
    for (int i = 0; i < 500; ++i) {
      ASSERT_EQ(result[i].charge, 5 * i);
      ASSERT_EQ(result[i].label, 2 * i);
    }
  }
  EXPECT_EQ(mine[499].charge, 5 * 499);
  EXPECT_THAT(error_of(Kind::type, [] { field(zeros({3}), &Particle::label); }),
              HasSubstr("structs of 24 bytes"));
}

}  // namespace
}  // namespace abreast::test
