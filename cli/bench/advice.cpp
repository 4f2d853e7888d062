#include "bench/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "bench/words.h"

namespace abreast::cli::bench {
namespace {

using Kind = Entrant::Kind;
using Contests = std::vector<const Contest*>;

/// Less is within the noise of short timings.
constexpr double least_clear_gain = 1.15;

std::size_t common_sizes(const Curve& a, const Curve& b) {
  return std::min(a.points.size(), b.points.size());
}

/// "3.1 to 250"
std::string range_text(const std::vector<double>& factors) {
  const auto [least, most] = std::ranges::minmax(factors);
  const std::string low = factor_text(least);
  return low == factor_text(most) ? low : low + " to " + factor_text(most);
}

/// "matmul, solve float64 and fft", for some of the jobs in their two precisions.
std::string jobs_text(const Contests& some, const Contests& all) {
  if (some.size() == all.size()) return "every job";
  std::vector<std::string> names;
  for (const Contest* contest : some) {
    const bool in_both = std::ranges::count(some, contest->job, &Contest::job) > 1;
    const std::string name = in_both ? contest->job : name_of(*contest);
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : fmt::format("{} and {}", fmt::join(names, ", "), last);
}

/// "cuda0 for matmul and solve (12 to 250 times as fast as cpu); cpu for fft and elementwise"
std::string winners_text(const Contests& contests, Kind kind) {
  std::map<std::string, Contests, std::greater<>> won;
  for (const Contest* contest : contests)
    won[best_of(*contest, kind).entrant.device].push_back(contest);
  std::vector<std::string> parts;
  for (const auto& [device, own] : won) {
    parts.push_back(fmt::format("{} for {}", device, jobs_text(own, contests)));
    std::vector<double> gains;
    for (const Contest* contest : own) {
      const Curve* host = contest->find(Kind::host);
      if (host != nullptr && host->entrant.device != device)
        gains.push_back(gain_over(best_of(*contest, kind), *host));
    }
    if (!gains.empty())
      parts.back() += fmt::format(" ({} times as fast as cpu)", range_text(gains));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string on_small_arrays(const Contests& contests) {
  Contests kept_by_host;
  for (const Contest* contest : contests) {
    const Curve& best = best_of(*contest, Kind::device);
    if (wins_from(*contest, best) != best.points[0].size) kept_by_host.push_back(contest);
  }
  if (kept_by_host.empty()) return "Small arrays: the same, down to the smallest size.";
  return fmt::format("Small arrays: cpu for {}.", jobs_text(kept_by_host, contests));
}

std::string on_sharing(const Contests& contests) {
  std::vector<std::string> parts;
  for (const bool faster : {true, false}) {
    Contests some;
    std::vector<double> gains;
    for (const Contest* contest : contests) {
      const double gain =
          gain_over(*contest->find(Kind::together), best_of(*contest, Kind::device));
      if ((faster ? gain : 1 / gain) < least_clear_gain) continue;
      some.push_back(contest);
      gains.push_back(gain);
    }
    if (some.empty()) continue;
    parts.push_back(fmt::format("{} times as fast as the best one alone for {}", range_text(gains),
                                jobs_text(some, contests)));
  }
  if (parts.empty()) return "All devices together: about as fast as the best one alone.";
  return fmt::format("All devices together: {}.", fmt::join(parts, "; "));
}

std::string on_copies(const Contest& there, const Contest& back) {
  std::vector<std::string> parts;
  parts.reserve(there.curves.size());
  for (std::size_t i = 0; i < there.curves.size(); ++i) {
    parts.push_back(
        fmt::format("{} to {} and {} back", rate_text(there, there.rate(there.curves[i])),
                    there.curves[i].entrant.label(), rate_text(back, back.rate(back.curves[i]))));
  }
  return fmt::format("Copies: {}.", fmt::join(parts, "; "));
}

std::string on_precision(const Contests& contests) {
  std::vector<double> gains;
  for (std::size_t i = 0; i + 1 < contests.size(); i += 2) {
    gains.push_back(
        gain_over(best_of(*contests[i], Kind::device), best_of(*contests[i + 1], Kind::device)));
  }
  return fmt::format("Precision: float32 is {} times as fast as float64.", range_text(gains));
}

}  // namespace

double gain_over(const Curve& curve, const Curve& other) {
  const std::size_t last = common_sizes(curve, other) - 1;
  return other.points[last].timing.median / curve.points[last].timing.median;
}

std::optional<Index> wins_from(const Contest& contest, const Curve& curve) {
  const Curve* host = contest.find(Kind::host);
  if (host == nullptr || gain_over(curve, *host) < least_clear_gain) return std::nullopt;
  std::optional<Index> size;
  for (std::size_t i = common_sizes(curve, *host); i-- > 0;) {
    if (curve.points[i].timing.median >= host->points[i].timing.median) break;
    size = curve.points[i].size;
  }
  return size;
}

const Curve& best_of(const Contest& contest, Kind kind) {
  const Curve* host = contest.find(Kind::host);
  const Curve* best = host;
  for (const Curve& curve : contest.curves) {
    if (curve.entrant.kind != kind || (host != nullptr && !wins_from(contest, curve))) continue;
    if (best == host || gain_over(curve, *best) > 1) best = &curve;
  }
  return best != nullptr ? *best : contest.curves[0];
}

std::string choice_text(const Contest& contest, Kind kind) {
  const Curve& best = best_of(contest, kind);
  const std::optional<Index> from = wins_from(contest, best);
  if (!from || from == best.points[0].size) return best.entrant.device;
  return fmt::format("cpu below {}, then {}", size_text(contest.extent, *from),
                     best.entrant.device);
}

std::vector<std::string> conclusions(const Results& results) {
  Contests contests;
  for (const Contest& contest : results.contests) {
    if (!contest.is_transfer()) contests.push_back(&contest);
  }
  std::vector<std::string> sentences;
  if (results.has(Kind::together)) {
    sentences.push_back(fmt::format("Large arrays that stay on the device: {}.",
                                    winners_text(contests, Kind::device)));
    if (results.has(Kind::host)) {
      sentences.push_back(fmt::format("Large arrays that are copied in and out at each call: {}.",
                                      winners_text(contests, Kind::with_copies)));
      sentences.push_back(on_small_arrays(contests));
    }
    sentences.push_back(on_sharing(contests));
  } else {
    sentences.push_back(fmt::format("All work: {}, as no {} took part.", results.devices[0].name,
                                    results.has(Kind::host) ? "GPU" : "other device"));
  }
  sentences.push_back(on_precision(contests));
  if (results.has(Kind::device))
    sentences.push_back(on_copies(results.contests.end()[-2], results.contests.back()));
  return sentences;
}

}  // namespace abreast::cli::bench
