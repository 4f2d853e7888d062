#pragma once

#include <complex>
#include <string>
#include <vector>

#include "devices/cuda/kernel_source.h"
#include "fft/cuda/tiling.h"
#include "fft/route.h"

// Turns a route into CUDA C++. As for other kernels, this needs no toolkit.
namespace abreast::detail {

/// All that the kernel of a route depends on besides the route.
struct RouteVariant {
  std::uint64_t dense = 0;         ///< a bit for each slot whose planes lie as the transform's do
  std::uint64_t touched_once = 0;  ///< and for each that is not worth keeping in the cache
  int batch_rank = 0;
  int has_members = 0;
};

/// Of the route's kernel. Enough for `most_groups_in_ring`.
inline constexpr int route_counters = 2048;
inline constexpr Index most_groups_in_ring = 48;

/// The axis of each pass. A second transform goes back the way that the first has come, so its
/// first pass is the other's last.
SmallVector<int, 6> axes_of_passes(const Route& route);

/// Equal for equal sources, and much cheaper to make.
std::string key_of(const Route& route, Tiling::Aim aim, const RouteVariant& variant);
/// Defines the kernel `run`, whose one parameter is a `Work`.
std::string source_of(const Route& route, const Tiling& tiling, const RouteVariant& variant);

/// The table that `Lines` needs for these radices.
std::vector<std::complex<long double>> twiddles_for(std::span<const int> radices);

}  // namespace abreast::detail
