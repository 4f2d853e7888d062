#include <iostream>
#include <nlohmann/json.hpp>

#include "devices/cpu/limits.h"
#include "devices/cpu/thread_pool.h"
#include "devices/opening.h"
#include "harness.h"
#include "support/units.h"

namespace abreast::bench {
namespace {

using detail::GiB;
using detail::MiB;

/// Half of the threads copy `input` to the GPU, while the others copy as much back into `output`.
void copy_both_ways(detail::ThreadPool& threads, const void* input, void* output, Index bytes) {
  constexpr Index chunk = 64 * MiB;
  detail::Memory& gpu = detail::open_devices("cuda0")[0].device->memory();
  std::atomic<Index> done[2] = {0, 0};
  threads.for_each(threads.available(), [&](Index thread) {
    const detail::Buffer buffer = gpu.allocate(chunk);
    for (const Index way : {thread % 2, 1 - thread % 2}) {
      for (Index at = done[way].fetch_add(chunk); at < bytes; at = done[way].fetch_add(chunk)) {
        if (way == 0) detail::copy_bytes(buffer.start(), detail::on_host(input) + at, chunk);
        if (way == 1) detail::copy_bytes(detail::on_host(output) + at, buffer.start(), chunk);
      }
    }
  });
}

}  // namespace

void measure_streaming() {
  constexpr Index planes = 8192;
  constexpr Index bytes = 16 * GiB;
  const auto on_host = use("cpu");
  const Array line = linspace(0, 40, 512, DType::float32);
  const Array plane = exp(std::complex<float>(0, 1) * line(Slice{}, newaxis) * line);
  const Array scales = linspace(1, 2, planes, DType::float32)(Slice{}, newaxis, newaxis);
  const Array stack = scales * plane;
  const std::shared_ptr<void> output = expose(zeros({bytes}, DType::uint8));
  wait(stack);

  Array spectra;
  static detail::ThreadPool all_threads(detail::host_limits().threads);
  const auto link = [&](detail::ThreadPool& threads) {
    copy_both_ways(threads, expose(stack).get(), output.get(), bytes);
  };
  const Figures seconds = race({{"Abreast",
                                 [&] {
                                   const auto capped = use("cuda0:memory=2G");
                                   spectra = {};
                                   wait(spectra = fft::fft2(stack));
                                 }},
                                {"link", [&] { link(detail::copying_threads()); }},
                                {"link on all threads", [&] { link(all_threads); }}},
                               /*rounds=*/3);

  const Array expected = fft::fft2(astype(plane, DType::complex128));
  const auto error = (max(abs(spectra / scales - expected)) / max(abs(expected))).item<double>();
  if (!(error < 1e-5)) throw std::runtime_error("the streamed transforms are wrong");
  const double copying = std::min(seconds.at("link"), seconds.at("link on all threads"));
  std::cout << nlohmann::json(
                   {{"job", "fft2(x), 8192x512x512 complex64, on cuda0:memory=2G"},
                    {"goal", 0.7},
                    {"seconds",
                     {{"Abreast", seconds.at("Abreast")}, {"staged copies alone", copying}}},
                    {"link_bandwidth", 2 * bytes / copying},
                    {"error", error}})
            << '\n';
}

}  // namespace abreast::bench
