#include <cmath>
#include <numbers>
#include <thread>

#include "helpers.h"
#include "support/layout.h"

namespace abreast::test {
namespace {

using fft::Norm;
using Kind = Error::Kind;

/// The definition, one axis at a time, in extended precision.
std::vector<Complex> slow_dft(const Array& x, const Shape& axes, int sign = -1) {
  std::vector<Complex> values = x.to_vector<Complex>();
  const Shape strides = detail::dense_strides(x.shape(), detail::axis_order(x.ndim()));
  for (const Index axis : axes) {
    const Index n = x.shape()[axis];
    std::vector<std::complex<long double>> roots(n);
    for (Index k = 0; k < n; ++k)
      roots[k] = std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * k / n);
    const std::vector<Complex> before = values;
    for (Index flat = 0; flat < x.size(); ++flat) {
      const Index k = flat / strides[axis] % n;
      std::complex<long double> total = 0;
      for (Index j = 0; j < n; ++j) {
        // Written out, since the operator's care for infinities takes most of its time.
        const std::complex<long double>& w = roots[j * k % n];
        const Complex& z = before[flat + (j - k) * strides[axis]];
        total += std::complex(w.real() * z.real() - w.imag() * z.imag(),
                              w.real() * z.imag() + w.imag() * z.real());
      }
      values[flat] = Complex(total);
    }
  }
  return values;
}

/// The documented bound.
double bound(const Array& signal, const Shape& axes) {
  const auto length = static_cast<double>(detail::select_axes(signal.view(), axes).size());
  return (2 + std::log2(length)) * epsilon(signal.dtype());
}

struct Case {
  Shape shape;
  Shape axes;
  Order order = Order::row_major;
};

const Case cases[] = {{{1}, {0}},
                      {{2}, {0}},
                      {{1009}, {0}},
                      {{7, 64}, {1}},
                      {{5, 15}, {1}},
                      {{12, 7}, {0}},
                      {{3, 1, 6}, {1, 2}},
                      {{3, 6, 1}, {1, 2}},
                      {{5, 17, 10}, {1, 2}},
                      {{8, 9, 4}, {0, 1}, Order::column_major},
                      {{6, 3, 8}, {2, 0}},
                      {{2, 3, 4, 5, 6}, {2, 3, 4}},
                      {{3, 4, 2, 5, 3}, {0, 1, 2, 3, 4}},
                      {{160, 200}, {0, 1}},
                      {{2, 190, 181}, {1, 2}},
                      {{35, 33, 37}, {0, 1, 2}},
                      {{120, 140, 2}, {0, 1, 2}}};

TEST(Fft, ComplexMatchesTheDefinition) {
  for (const DType dtype : {DType::complex64, DType::complex128, DType::float32, DType::float64}) {
    for (const auto& [shape, axes, order] : cases) {
      SCOPED_TRACE(to_string(shape) + to_string(axes) + std::string(to_string(dtype)));
      const Array x = random_array(shape, dtype, 1, order);
      const Array forward = fft::fftn(x, {.axes = axes});
      EXPECT_TRUE(is_complex(forward.dtype()));
      EXPECT_EQ(real_type(forward.dtype()), real_type(dtype));
      EXPECT_LE(relative_error(forward, slow_dft(x, axes)), bound(x, axes));
      EXPECT_LE(relative_error(fft::ifftn(x, {.axes = axes, .norm = Norm::forward}),
                               slow_dft(x, axes, 1)),
                bound(x, axes));
    }
  }
}

TEST(Fft, RealMatchesTheDefinition) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const auto& [shape, axes, order] : cases) {
      SCOPED_TRACE(to_string(shape) + to_string(axes) + std::string(to_string(dtype)));
      const Array x = random_array(shape, dtype, 1, order);
      std::vector<Subscript> half(shape.size(), Slice());
      half[axes.back()] = Slice{0, shape[axes.back()] / 2 + 1};
      const Array spectrum = fft::rfftn(x, {.axes = axes});
      EXPECT_LE(
          relative_error(spectrum, asarray(slow_dft(x, axes), shape).at(half).to_vector<Complex>()),
          bound(x, axes));
      const Array back =
          fft::irfftn(spectrum, {.s = detail::select_axes(x.view(), axes).shape, .axes = axes});
      EXPECT_EQ(back.dtype(), dtype);
      EXPECT_LE(relative_error(back, x.to_vector<Complex>()), 2 * bound(x, axes));
    }
  }
}

TEST(Fft, RealInverseOfAnySpectrumIsNumPys) {
  for (const Shape& signal : {Shape{3, 6, 8}, Shape{3, 5, 7}, Shape{3, 4, 2048}}) {
    const Index n = signal[2];
    const Array half = random_array({3, signal[1], n / 2 + 1}, DType::complex128, 1);
    // The real part of the full sum, in which all columns but the two self-mirrored ones count
    // twice.
    const Array whole = zeros(signal, DType::complex128);
    whole(ellipsis, Slice{0, n / 2 + 1}) = half;
    whole(ellipsis, Slice{1, (n + 1) / 2}) *= 2;
    for (const Shape& axes : {Shape{2}, Shape{1, 2}, Shape{0, 1, 2}}) {
      const Shape lengths(signal.end() - axes.size(), signal.end());
      const Array expected = real(fft::ifftn(whole, {.axes = axes}));
      EXPECT_LE(relative_error(fft::irfftn(half, {.s = lengths}), expected.to_vector<Complex>()),
                2 * bound(whole, axes))
          << to_string(signal) << to_string(axes);
    }
  }
}

TEST(Fft, RealInverseKeepsItsInput) {
  const Array a = random_array({4, 32, 48}, DType::float64, 1);
  const Array spectrum = fft::rfft2(a);
  const std::vector<Complex> before = spectrum.to_vector<Complex>();
  for (int round = 0; round < 2; ++round) {
    EXPECT_LE(relative_error(fft::irfft2(spectrum), a.to_vector<Complex>()), 1e-15);
  }
  EXPECT_EQ((spectrum * 1).to_vector<Complex>(), before);
}

TEST(Fft, TakesAnyViewAndDtype) {
  const Array stack = random_array({9, 4, 21}, DType::float32, 1);
  const Array views[] = {stack[Slice{.step = -2}], stack(Slice{}, Slice{1, 3}, Slice{1, 20}),
                         broadcast_to(stack(1, 1), {5, 21}), astype(stack * 10, DType::int16),
                         flip(stack * Complex(1, 2), 0)[Slice{.step = 3}]};
  for (const Array& x : views) {
    const Shape last = {x.ndim() - 1};
    const Array expected = asarray(slow_dft(x, last), x.shape());
    EXPECT_LE(relative_error(fft::fft(x), expected.to_vector<Complex>()), bound(x, last));
    if (is_complex(x.dtype())) continue;
    const Array half = expected(ellipsis, Slice{0, x.shape().back() / 2 + 1});
    EXPECT_LE(relative_error(fft::rfft(x), half.to_vector<Complex>()), bound(x, last));
  }
}

TEST(Fft, PadsCropsAndNormalises) {
  const Array x = asarray({1.0, 2.0, 3.0});
  EXPECT_LE(relative_error(fft::fft(x, {.n = 2}), {3, -1}), 1e-15);
  EXPECT_LE(relative_error(fft::fft(x, {.n = 4, .norm = Norm::ortho}), {3, {-1, -1}, 1, {-1, 1}}),
            1e-15);
  EXPECT_LE(relative_error(fft::ifft(x, {.n = 2}), {1.5, -0.5}), 1e-15);
  EXPECT_EQ(fft::irfft(x).shape(), Shape{4});
  EXPECT_THAT(error_of(Kind::value, [&] { fft::fft(x, {.n = 0}); }), HasSubstr("at least 1"));
  EXPECT_THAT(error_of(Kind::value, [&] { fft::fft2(x); }), HasSubstr("at least 2 axes"));
  EXPECT_THAT(error_of(Kind::type, [&] { fft::rfft(fft::fft(x)); }), HasSubstr("real values"));
}

TEST(Fft, StaysRightOnceItsPlanIsMeasured) {
  for (const auto& [side, repeats] : {std::pair(64, 20), {144, 28}}) {
    const Array x = random_array({side, side}, DType::complex128, 1);
    const Array stack = copy(broadcast_to(x, {500, side, side}));
    Array all;
    for (int i = 0; i < repeats; ++i) all = fft::fft2(stack);
    EXPECT_LE(relative_error(all[-1], slow_dft(x, {0, 1})), bound(x, {0, 1}));
  }
}

TEST(Fft, ThreadsShareAPlan) {
  std::vector<std::jthread> threads;
  for (int t = 1; t <= 16; ++t) {
    threads.emplace_back([t = 1.0 * t] {
      for (int round = 0; round < 50; ++round) {
        const Array spectrum = fft::fft(t * asarray({1.0, 2.0, 0.0, -1.0}));
        ASSERT_EQ(spectrum.to_vector<Complex>(),
                  (std::vector<Complex>{2 * t, {t, -3 * t}, 0, {t, 3 * t}}));
      }
    });
  }
}

TEST(Fft, DevicesPlanNewLengthsSideBySide) {
  for (Index n = 200; n < 240; ++n) {
    const Array pulse = eye(8, n, 0, DType::complex128);
    EXPECT_LE(max(abs(abs(fft::fft(pulse)) - 1)).item<double>(), 1e-14) << n;
  }
}

}  // namespace
}  // namespace abreast::test
