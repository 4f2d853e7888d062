#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "devices/cpu/limits.h"
#include "harness.h"

namespace abreast::bench {
namespace {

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

void measure_bandwidth() {
  constexpr Index count = 40'000'000;
  const std::shared_ptr<void> data = expose(ones({3, count}));
  const Figures seconds =
      race({{"stream", [&] { stream_through_memory(static_cast<double*>(data.get()), count); }}});
  std::cout << nlohmann::json({{"bytes_per_second", count * 3 * 8 / seconds.at("stream")}}) << '\n';
}

}  // namespace abreast::bench
