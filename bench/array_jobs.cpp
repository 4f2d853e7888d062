// Jobs whose peers are Python libraries, which run.py times.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "devices/cpu/limits.h"
#include "harness.h"

namespace abreast::bench {
namespace {

double resident_peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

/// Filled in place, so that no second copy adds to the process's peak memory.
Array random_matrix(Index side, int seed, double low) {
  Array x = empty({side, side});
  const std::shared_ptr<void> data = expose(x);
  for (Index row = 0; row < side; ++row) {
    std::ranges::copy(random_values(side, static_cast<int>(2 * row) + seed, low),
                      static_cast<double*>(data.get()) + row * side);
  }
  return x;
}

/// All cores read two arrays and write a third, with next to no arithmetic and without reading the
/// third first: as fast as the memory allows.
void stream_through_memory(double* data, Index count) {
  const auto add = [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += 2) {
#ifdef __x86_64__
      _mm_stream_pd(data + i, _mm_loadu_pd(data + count + i) + _mm_loadu_pd(data + 2 * count + i));
#else
      for (const Index k : {i, i + 1}) data[k] = data[count + k] + data[2 * count + k];
#endif
    }
  };
  const Index threads = detail::host_limits().threads;
  const Index part = count / threads / 8 * 8;
  std::vector<std::jthread> crew;
  crew.reserve(threads);
  for (Index t = 0; t < threads; ++t) crew.emplace_back(add, t * part, (t + 1) * part);
}

}  // namespace

void formula_job(const std::string& name, Index side) {
  const bool with_log = name == "log";
  const Array a = random_matrix(side, 0, 0);
  const Array b = random_matrix(side, 1, 0.5);
  Array result;
  const Action formula = [&] {
    result = with_log ? a + log(b) : a * b - (b - a);
    wait(result);
  };
  for (int i = 0; i < 3; ++i) formula();
  // On the host, the operating system's count is the stricter one.
  const MemoryUse pool = memory_use().front();
  const bool on_cpu = pool.device == "cpu";
  const double peak =
      on_cpu ? resident_peak_bytes() : static_cast<double>(pool.in_use + pool.cached);
  Figures extras = {{"peak_memory", peak / (3.0 * 8 * static_cast<double>(a.size()))}};

  std::map<std::string, Action> actions = {{"abreast", formula}};
  if (on_cpu) {
    actions["memory"] = [&, data = expose(ones({3, a.size()}))] {
      stream_through_memory(static_cast<double*>(data.get()), a.size());
    };
  }
  Figures seconds = race(actions);
  if (on_cpu) extras["bandwidth"] = seconds.extract("memory").mapped() / seconds.at("abreast");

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
         error, with_log ? 0x1p-51 : 0, extras);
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
