#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/results.h"

// Which device to trust for what.
namespace abreast::cli::bench {

/// How many times as fast `curve` is as `other`, at the largest size that both ran.
double gain_over(const Curve& curve, const Curve& other);

/// The size from which a curve beats the host at every size that both ran, if there is one.
std::optional<Index> wins_from(const Contest& contest, const Curve& curve);

/// The best single device for large arrays, of the host and those of that kind.
const Curve& best_of(const Contest& contest, Entrant::Kind kind);

/// "cpu below 256×256, then cuda0"
std::string choice_text(const Contest& contest, Entrant::Kind kind);

/// A few sentences on the whole machine, the weightiest first.
std::vector<std::string> conclusions(const Results& results);

}  // namespace abreast::cli::bench
