#include "fft/cuda/tiling.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/layout.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Radices = SmallVector<int, 4>;

constexpr int most_held = 32;
constexpr std::size_t most_radices = 4;
constexpr int most_threads = 512;
constexpr int sector_bytes = 32;

bool is_served(Index length) {
  if (length < 16 || length > Index{most_threads} * most_held) return false;
  length >>= std::countr_zero(static_cast<std::uint64_t>(length));
  for (const int factor : {3, 5, 7, 11, 13}) {
    while (length > 1 && length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// Empty if the length has a factor that `held` lacks, or needs too many.
Radices radices_for(int length, int held) {
  Radices radices;
  for (int radix = held; length > 1; radix = std::gcd(length, held)) {
    if (radix == 1 || radices.size() == most_radices) return {};
    radices.push_back(radix);
    length /= radix;
  }
  return radices;
}

/// As few as there can be if a thread holds up to `wanted` elements, or failing that, a few more.
Radices best_radices(int length, int wanted, int most_width) {
  const int least_width = length >= 64 ? 8 : 4;
  Radices best;
  for (int held = 2; held <= most_held && (held <= wanted || best.empty()); ++held) {
    const int width = length / held;
    if (length % held != 0 || width > most_width ||
        (width < least_width && (width < 2 || !best.empty())))
      continue;
    const Radices radices = radices_for(length, held);
    // Wide lines need large blocks, of which few run side by side.
    const bool is_better = best.empty() || radices.size() < best.size() ||
                           (radices.size() == best.size() && length / best[0] > 64 && wanted > 8);
    if (!radices.empty() && is_better) best = radices;
  }
  return best;
}

/// Gives each axis its lines, and returns how quick that is, in no particular unit.
double fill_block(Tiling& tiling, const Transform::Form& form, int threads, int spare_registers) {
  const int size = form.single_precision ? 8 : 16;
  tiling.threads = threads;
  tiling.shared_bytes = 0;
  int registers = spare_registers;
  double slowness = 0;
  for (std::size_t i = 0; i < tiling.axes.size(); ++i) {
    Tiling::Axis& axis = tiling.axes[i];
    const auto length = static_cast<int>(form.lengths[i]);
    const int width = length / axis.radices[0];
    axis.lines = threads / width;
    // Columns are taken side by side, in whole sectors and at best in whole lines of the cache.
    const bool are_columns = i + 1 < tiling.axes.size();
    if (are_columns) axis.lines -= axis.lines % (sector_bytes / size);
    if (axis.lines == 0) return 0;
    const int sectors = are_columns ? axis.lines * size / sector_bytes : 4;
    slowness += 1 / (axis.lines * width * (sectors >= 4 ? 1 : (sectors >= 2 ? 0.79 : 0.62)));
    tiling.shared_bytes = std::max(tiling.shared_bytes, axis.lines * (length + width) * size);
    registers = std::max(registers, axis.radices[0] * size / 4 + spare_registers);
  }
  // Each quarter of a multiprocessor has 512 registers for each lane.
  tiling.blocks_on_multiprocessor = std::max(512 / registers * 4 * 32 / threads, 1);
  // A block that is alone leaves its multiprocessor idle whenever it waits.
  return (tiling.blocks_on_multiprocessor == 1 ? 0.85 : tiling.blocks_on_multiprocessor) / slowness;
}

}  // namespace

bool Tiling::serves(const Transform::Form& form) {
  return std::ranges::all_of(form.lengths, is_served) && product(form.lengths) <= 16 * MiB;
}

std::optional<Tiling> Tiling::of(const Transform::Form& form, Aim aim, int transforms) {
  const int size = form.single_precision ? 8 : 16;
  const int wanted = aim == Aim::bandwidth ? 256 / size : 8;
  // With fewer, the compiler spills.
  const int spare_registers = aim != Aim::bandwidth ? 40 : (transforms == 1 ? 48 : 64);
  Tiling tiling;
  for (const Index& length : form.lengths) {
    const int least_lines = &length == &form.lengths.back() ? 1 : sector_bytes / size;
    tiling.axes.push_back(
        {best_radices(static_cast<int>(length), wanted, most_threads / least_lines)});
    if (tiling.axes.back().radices.empty()) return std::nullopt;
  }
  if (aim == Aim::latency) {
    int threads = 64;
    while (fill_block(tiling, form, threads, spare_registers) == 0) threads += 32;
    tiling.blocks_on_multiprocessor = 1;
    return tiling;
  }
  int best = most_threads;
  double best_speed = 0;
  for (int threads = 128; threads <= most_threads; threads += 32) {
    const double speed = fill_block(tiling, form, threads, spare_registers);
    if (speed <= best_speed) continue;
    best = threads;
    best_speed = speed * 1.02;
  }
  fill_block(tiling, form, best, spare_registers);
  return tiling;
}

}  // namespace abreast::detail
