// Jobs whose peers are Python libraries, which run.py times.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "harness.h"

namespace abreast::bench {
namespace {

double resident_peak_bytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024;
}

/// Filled in place, so that no second copy adds to the process's peak memory.
Array random_matrix(Index side, int seed, double low) {
  Array x = empty({side, side});
  const std::shared_ptr<void> data = x.expose();
  for (Index row = 0; row < side; ++row) {
    std::ranges::copy(random_values(side, static_cast<int>(2 * row) + seed, low),
                      static_cast<double*>(data.get()) + row * side);
  }
  return x;
}

}  // namespace

void formula_job(const std::string& name, Index side) {
  const bool with_log = name == "log";
  const Array a = random_matrix(side, 0, 0);
  const Array b = random_matrix(side, 1, 0.5);
  Array result;
  const auto seconds = race({{"abreast", [&] {
                                result = with_log ? a + log(b) : a * b - (b - a);
                                wait(result);
                              }}});
  // On the host, the operating system's count is the stricter one.
  const MemoryUse pool = memory_use().front();
  const double peak = pool.device == "cpu" ? resident_peak_bytes() : static_cast<double>(pool.peak);

  double error = 0;
  for (Index row = 0; row < side; ++row) {
    const auto x = a[row].to_vector<double>();
    const auto y = b[row].to_vector<double>();
    const auto z = result[row].to_vector<double>();
    for (Index i = 0; i < side; ++i) {
      const double expected = with_log ? x[i] + std::log(y[i]) : x[i] * y[i] - (y[i] - x[i]);
      if (const double off = std::abs(z[i] - expected); !(off <= error)) error = off;
    }
  }
  report(fmt::format("{}, {}² float64", with_log ? "a + log(b)" : "a*b - (b-a)", side), seconds,
         error, with_log ? 0x1p-51 : 0,
         {{"peak_memory", peak / (3.0 * 8 * static_cast<double>(a.size()))}});
}

void large_product_job(Index side) {
  const Array a = random_matrix(side, 0, -0.5);
  const Array b = random_matrix(side, 1, -0.5);
  Array c;
  const auto seconds = race({{"abreast", [&] { wait(c = matmul(a, b)); }}});

  // (a @ b) @ v against a @ (b @ v), by plain loops.
  const auto times = [&](const Array& matrix, const std::vector<double>& vector) {
    const auto values = matrix.to_vector<double>();
    std::vector<double> product(side);
    for (Index i = 0; i < side * side; ++i) product[i / side] += values[i] * vector[i % side];
    return product;
  };
  const std::vector<double> v = random_values(side, 2);
  const Array expected = asarray(times(a, times(b, v)));
  const Array error = max(abs(asarray(times(c, v)) - expected)) / max(abs(expected));
  report(fmt::format("product, {}² float64", side), seconds, error.item<double>(), 1e-12);
}

}  // namespace abreast::bench
