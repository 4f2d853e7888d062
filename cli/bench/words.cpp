#include "bench/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/units.h"

namespace abreast::cli::bench {

using detail::GiB, detail::KiB, detail::MiB;

std::string name_of(const Contest& contest) {
  return contest.precision.empty() ? contest.job : contest.job + " " + contest.precision;
}

std::string size_text(Extent extent, Index size) {
  if (extent == Extent::side) return fmt::format("{0}×{0}", size);
  const std::string text = short_size_text(extent, size);
  if (extent == Extent::elements) return text + " elements";
  return fmt::format("{} {}iB", text.substr(0, text.size() - 1), text.back());
}

std::string short_size_text(Extent extent, Index size) {
  if (extent == Extent::side) return std::to_string(size);
  if (size >= GiB) return fmt::format("{}G", size / GiB);
  return size >= MiB ? fmt::format("{}M", size / MiB) : fmt::format("{}K", size / KiB);
}

std::string rate_text(const Contest& contest, double rate) {
  return rate_text(rate, contest.extent == Extent::side ? "FLOP/s" : "B/s");
}

std::string rate_text(double rate, std::string_view unit) {
  constexpr std::string_view prefixes[] = {"", "k", "M", "G", "T", "P"};
  // 999.5 would be rounded up to four digits.
  const int thousands = std::clamp(static_cast<int>(std::log10(rate / 0.9995) / 3), 0, 5);
  return fmt::format("{:.3g} {}{}", rate / std::pow(1000, thousands), prefixes[thousands], unit);
}

std::string factor_text(double factor) {
  return fmt::format("{:.{}f}", factor, factor < 9.95 ? 1 : 0);
}

}  // namespace abreast::cli::bench
