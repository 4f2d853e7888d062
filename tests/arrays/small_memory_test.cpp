// Arrays that are larger than a device: spread, evicted or streamed.

#include <thread>

#include "helpers.h"
#include "support/units.h"

namespace abreast::test {
namespace {

using detail::MiB;

/// Devices of the kind under test, with so many MiB each.
std::string capped(const Integers& sizes) {
  std::string list;
  for (const Index size : sizes) {
    const std::string name = !list_has_gpu() ? "emu" : sizes.size() == 1 ? "cuda0" : "cuda0:sms=8";
    list += (list.empty() ? "" : ",") + name + ":memory=" + std::to_string(size) + "M";
  }
  return list;
}

/// Runs `program` on the CPU and on a list. Returns the steps on the list.
std::vector<StepRecord> expect_same_on(const std::string& list,
                                       const std::function<Array()>& program,
                                       double tolerance = 0) {
  const auto on_cpu = use("cpu");
  const Array expected = program();
  wait(expected);
  const auto scope = use(list);
  Array actual;
  auto steps = steps_of([&] { actual = program(); });
  const auto compare_on_cpu = use("cpu");
  if (tolerance == 0) {
    EXPECT_TRUE(same_bits(actual, expected));
  } else {
    EXPECT_LE(relative_error(actual, expected.to_vector<Complex>()), tolerance);
  }
  return steps;
}

TEST(SmallMemory, AnArrayLargerThanAnyDeviceIsSpread) {
  const auto scope = use(capped({4, 4, 8, 2, 4, 4, 6, 4}));
  constexpr Index count = 3 * MiB;
  for (const Shape& shape : {Shape{count}, Shape{3, count / 3}}) {
    Array x;
    EXPECT_EQ(bytes_moved(steps_of([&] { x = ones(shape, DType::int64); })), 0);
    for (int i = 0; i < 3; ++i) {
      x += 1;
      wait();
    }
    EXPECT_EQ(sum(x).item<Index>(), 4 * count);
  }
}

TEST(SmallMemory, OneTransformLargerThanAnyDeviceIsSpread) {
  const Array z = random_array({600, 512}, DType::complex128, 1);
  const auto steps = expect_same_on(capped({8, 8, 8, 8}), [&] { return fft::fft2(z); }, 1e-15);
  EXPECT_GT(steps.at(0).devices.size(), 2);
}

TEST(SmallMemory, EachByteOfAStreamedStackMovesOnce) {
  const Array x = random_array({300, 64, 64}, DType::complex64, 1);
  const Array p = random_array({64, 64}, DType::complex64, 2);
  const auto steps =
      expect_same_on(capped({4}), [&] { return square(abs(fft::fft2(p * x))); }, 1e-6);
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(bytes_moved(steps), x.size() * (8 + 4) + p.size() * 8);
}

TEST(SmallMemory, EachKindOfStepStreams) {
  const Array x = random_array({3000, 200}, DType::float64, 1);
  const Array small = random_array({200, 50}, DType::float64, 2);
  const Array picks = abs(random_array({3000, 200}, DType::int64, 3));
  const std::function<Array()> exact[] = {
      [&] { return x * x - flip(x, 0); },
      [&] { return reshape(x, {2, -1}) + 1; },
      [&] { return concat({x, x}, 1); },
      [&] { return stack({x, x}) * 2; },
      [&] { return fft::fftshift(x); },
      [&] { return sum(x); },
      [&] { return sum(x, 0); },
      [&] { return max(x, 1); },
      [&] { return x[{0, -2}] - 2 * x[{1, -1}] + x[{2, {}}]; },
      [&] { return take(small, picks); },
      [&] {
        Array y = copy(x);
        wait(y);
        y *= y;
        wait(y);
        y(Slice{}, Slice{.step = 3}) = 1;
        wait(y);
        scatter_add(y, {asarray({0, 2999, 0}), asarray({5, 6, 5})}, 1.0);
        return y;
      }};
  for (const std::string& list : {capped({2}), capped({1, 2})}) {
    for (const auto& program : exact) expect_same_on(list, program);
    expect_same_on(list, [&] { return matmul(x, small); }, 1e-15);
    expect_same_on(list, [&] { return fft::irfft(fft::rfft(x)); }, 1e-15);
  }
}

TEST(SmallMemory, WhatCannotBeCutIsAClearErrorUnlessTheCpuIsListed) {
  const Array z = random_array({512, 512}, DType::complex128, 1);
  {
    const auto scope = use(capped({2}));
    EXPECT_THAT(error_of(Error::Kind::memory, [&] { wait(fft::fft2(z)); }),
                testing::AllOf(HasSubstr("out of memory on"), HasSubstr("fft2 cannot be cut")));
    EXPECT_EQ(sum(ones({10})).item<int>(), 10);
  }
  for (const std::string& list :
       {capped({2}) + ",cpu", capped({2}) + ":share=1,cpu:share=1", capped({2, 50})}) {
    expect_same_on(list, [&] { return fft::fft2(real(z)); }, 1e-15);
  }
}

TEST(SmallMemory, AnUpdateInPlaceFindsWorkSpace) {
  for (const Index rows : {440, 470, 480, 490, 500}) {
    expect_same_on(capped({4}), [&] {
      const Array x = random_array({rows, 1024}, DType::float64, 1);
      x(Slice{}, Slice{1, {}}) = x(Slice{}, Slice{0, -1});
      return x;
    });
  }
}

TEST(SmallMemory, IdleArraysAreEvictedAndComeBack) {
  const auto scope = use(capped({5}));
  const Array busy = zeros({MiB / 8});
  std::vector<Array> idle;
  const auto steps = steps_of([&] {
    for (int i = 0; i < 12; ++i) {
      wait(idle.emplace_back(full({MiB / 8}, static_cast<double>(i))));
      busy += 1;
      wait();
    }
  });
  EXPECT_EQ(bytes_moved(steps), 0) << "the array in use has been evicted";
  EXPECT_LE(memory_use()[0].peak, 5 * MiB);
  for (int i = 0; i < 12; ++i) EXPECT_EQ(mean(idle[i] + busy).item<double>(), i + 12);
}

TEST(SmallMemory, ThreadsEvictEachOthersArrays) {
  std::vector<std::jthread> threads(6);
  for (int t = 0; t < 6; ++t) {
    threads[t] = std::jthread([t] {
      const auto scope = use(capped({3}));
      const Array own = full({MiB / 16}, t);
      for (int turn = 1; turn <= 40; ++turn) {
        const Array dropped = own + 1;
        wait(dropped);
        assign(own, dropped);
        ASSERT_EQ(max(own).item<int>(), t + turn);
      }
    });
  }
}

}  // namespace
}  // namespace abreast::test
