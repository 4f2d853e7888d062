#include "bench/jobs.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "abreast/abreast.hpp"
#include "support/fail.h"
#include "support/layout.h"

namespace abreast::cli::bench {
namespace {

using Complex = std::complex<double>;
using Values = std::vector<Complex>;

/// Between -0.5 and 0.5, with all bits in use: chips run faster on tidy numbers.
Array noise(const Shape& shape, DType precision, Index seed) {
  const Index count = detail::product(shape);
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  const Array spread = arange(seed * count, (seed + 1) * count, 1, DType::uint64) * odd;
  const Array bits = ((spread ^ (spread >> 29)) * odd) >> 11;
  return reshape(astype(bits * 0x1p-53 - 0.5, precision), shape);
}

/// The copy keeps a read from bringing all of the array to the host.
Values values_of(const Array& part) { return copy(part).to_vector<Complex>(); }

Values products(Values a, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b[i];
  return a;
}

Values fourier_terms(Values signal, Index frequency) {
  const Index n = std::ssize(signal);
  for (Index i = 0; i < n; ++i) {
    const double turns = static_cast<double>(i * frequency % n) / static_cast<double>(n);
    signal[i] *= std::polar(1.0, -2 * std::numbers::pi * turns);
  }
  return signal;
}

constexpr Job product = {.name = "matmul",
                         .title = "Matrix product",
                         .formula = "a @ b",
                         .extent = Extent::side,
                         .operations = [](double n) { return 2 * n * n * n; },
                         .numbers = [](double n) { return 3 * n * n; },
                         .inputs = [](Index n, DType precision) -> Inputs {
                           return {noise({n, n}, precision, 1), noise({n, n}, precision, 2)};
                         },
                         .compute = [](const Inputs& in) { return matmul(in[0], in[1]); },
                         .sample = [](const Inputs& in, const Array& c, Index row) -> Sample {
                           return {values_of(c(row, row))[0],
                                   products(values_of(in[0][row]), values_of(in[1](Slice{}, row)))};
                         }};

constexpr Job solution = {.name = "solve",
                          .title = "Linear solve",
                          .formula = "solve(a, b)",
                          .extent = Extent::side,
                          .operations = [](double n) { return 2 * n * n * n / 3 + 2 * n * n; },
                          .numbers = [](double n) { return n * n + 2 * n; },
                          // The diagonal keeps it well conditioned, so that the check can be tight.
                          .inputs = [](Index n, DType precision) -> Inputs {
                            return {noise({n, n}, precision, 1) + std::sqrt(n) * eye(n, precision),
                                    noise({n}, precision, 2)};
                          },
                          .compute = [](const Inputs& in) { return linalg::solve(in[0], in[1]); },
                          .sample = [](const Inputs& in, const Array& x, Index row) -> Sample {
                            return {values_of(in[1][row])[0],
                                    products(values_of(in[0][row]), values_of(x))};
                          }};

constexpr Job transform = {
    .name = "fft",
    .title = "FFT",
    .formula = "fft2(z), complex",
    .extent = Extent::side,
    .operations = [](double n) { return 5 * n * n * std::log2(n * n); },
    .numbers = [](double n) { return 4 * n * n; },
    .inputs = [](Index n, DType precision) -> Inputs {
      return {noise({n, n}, precision, 1) + Complex(0, 1) * noise({n, n}, precision, 2)};
    },
    .compute = [](const Inputs& in) { return fft::fft2(in[0]); },
    // Transforming a row of the spectrum back gives one frequency of each column of the input.
    .sample = [](const Inputs& in, const Array& spectrum, Index row) -> Sample {
      const Index n = in[0].shape()[0];
      Complex back = 0;
      for (const Complex& term : fourier_terms(values_of(spectrum[row]), n - row)) back += term;
      return {back / static_cast<double>(n), fourier_terms(values_of(in[0](Slice{}, row)), row)};
    }};

constexpr Job formula = {
    .name = "elementwise",
    .title = "Elementwise",
    .formula = "a*b - (b-a)",
    .extent = Extent::elements,
    .operations = [](double n) { return 3 * n; },
    .numbers = [](double n) { return 3 * n; },
    .inputs = [](Index n, DType precision) -> Inputs {
      return {noise({n}, precision, 1), noise({n}, precision, 2)};
    },
    .compute = [](const Inputs& in) { return in[0] * in[1] - (in[1] - in[0]); },
    .sample = [](const Inputs& in, const Array& result, Index row) -> Sample {
      const Complex a = values_of(in[0][row])[0];
      const Complex b = values_of(in[1][row])[0];
      return {values_of(result[row])[0], {a * b, -b, a}};
    }};

}  // namespace

std::span<const Job> jobs() {
  static constexpr Job all[] = {product, solution, transform, formula};
  return all;
}

void check(const Job& job, const Inputs& inputs, const Array& result, DType precision,
           std::string_view who) {
  // The error of a sum of 8192 terms, added in the worst order, is about a thirtieth of this.
  const double tolerance =
      1000 * (precision == DType::float32 ? std::numeric_limits<float>::epsilon()
                                          : std::numeric_limits<double>::epsilon());
  const Index rows = result.shape()[0];
  for (const Index row : {Index{0}, rows / 3, rows - 1}) {
    auto [difference, terms] = job.sample(inputs, result, row);
    double squares = 0;
    for (const Complex& term : terms) {
      difference -= term;
      squares += std::norm(term);
    }
    if (std::abs(difference) <= tolerance * std::sqrt(squares)) continue;
    detail::fail(Error::Kind::device, "{} of size {} on {} is wrong: row {} is off by {:.1e}",
                 job.name, rows, who, row, std::abs(difference) / std::sqrt(squares));
  }
}

}  // namespace abreast::cli::bench
