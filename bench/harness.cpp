#include "harness.h"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <stdexcept>

#include "support/units.h"

namespace abreast::bench {
namespace {

/// The mean of calls that last 10 ms together, after one that is not timed.
double sample(const Action& action) {
  action();
  const detail::Stopwatch watch;
  int calls = 0;
  for (int burst = 1; calls == 0 || watch.seconds() < 0.01; burst *= 2) {
    for (int i = 0; i < burst; ++i) action();
    calls += burst;
  }
  return watch.seconds() / calls;
}

}  // namespace

Figures race(const std::map<std::string, Action>& actions, std::size_t rounds) {
  std::map<std::string, std::vector<double>> samples;
  for (const auto& [name, action] : actions) sample(action);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const auto& [name, action] : actions) samples[name].push_back(sample(action));
  }
  Figures medians;
  for (auto& [name, times] : samples) {
    std::ranges::sort(times);
    medians[name] = times[rounds / 2];
  }
  return medians;
}

std::vector<double> random_values(Index count, int seed, double low) {
  std::mt19937_64 engine(seed);
  std::vector<double> values(count);
  for (double& value : values) value = low + static_cast<double>(engine() >> 11) * 0x1p-53;
  return values;
}

void report(const std::string& job, const Figures& seconds, double error, double tolerance,
            const Figures& extras) {
  if (!(error <= tolerance)) {
    throw std::runtime_error(job + ": the result is wrong by " + nlohmann::json(error).dump());
  }
  nlohmann::json line = extras;
  line.update({{"job", job}, {"seconds", seconds}, {"error", error}});
  std::cout << line << '\n' << std::flush;
}

}  // namespace abreast::bench
