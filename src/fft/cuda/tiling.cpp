#include "fft/cuda/tiling.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "support/knob.h"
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
  if (length < 16 || length > most_threads * most_held) return false;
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
  const int least_width = length >= 64 ? knob("WIDTH", 8) : 4;
  Radices best;
  for (int held = 2; held <= most_held && (held <= wanted || best.empty()); ++held) {
    const int width = length / held;
    if (length % held != 0 || width > most_width || (width < least_width && (width < 2 || !best.empty()))) continue;
    const Radices radices = radices_for(length, held);
    if (!radices.empty() && (best.empty() || radices.size() < best.size())) best = radices;
  }
  return best;
}

}  // namespace

bool Tiling::serves(const Transform::Form& form) {
  return std::ranges::all_of(form.lengths, is_served) && product(form.lengths) <= 16 * MiB;
}

std::optional<Tiling> Tiling::of(const Transform::Form& form, Aim aim) {
  const int size = form.single_precision ? 8 : 16;
  const int wanted = aim == Aim::latency ? knob("SMALLHELD", 8) : knob("HELD", aim == Aim::bandwidth && size == 8 ? 32 : 16);
  // Columns are taken side by side, in whole sectors.
  const int least_columns = sector_bytes / size;
  const int good_columns = aim == Aim::latency ? least_columns : knob("COLUMNS", 2) * least_columns;

  Tiling tiling = {.axes = {}, .threads = aim == Aim::latency ? knob("SMALLTHREADS", 64) : knob("THREADS", 256)};
  for (const Index& extent : form.lengths) {
    const auto length = static_cast<int>(extent);
    const bool is_last = &extent == &form.lengths.back();
    const Radices radices = best_radices(length, wanted, most_threads / (is_last ? 1 : least_columns));
    if (radices.empty()) return std::nullopt;
    const int threads = length / radices[0] * (is_last ? 1 : good_columns);
    tiling.threads = std::max(tiling.threads, std::min(static_cast<int>(round_up(threads, 32)), most_threads));
    tiling.axes.push_back({radices});
  }

  int registers = 0;
  for (std::size_t i = 0; i < tiling.axes.size(); ++i) {
    Axis& axis = tiling.axes[i];
    const auto length = static_cast<int>(form.lengths[i]);
    const int width = length / axis.radices[0];
    axis.lines = tiling.threads / width;
    if (i + 1 < tiling.axes.size()) axis.lines -= axis.lines % least_columns;
    tiling.shared_bytes = std::max(tiling.shared_bytes, axis.lines * (length + width) * size);
    registers = std::max(registers, axis.radices[0] * size / 4 + knob("REGS", 48));
  }
  if (aim != Aim::latency) tiling.blocks_on_multiprocessor = std::max(65536 / (tiling.threads * registers), 1);
  return tiling;
}

}  // namespace abreast::detail
