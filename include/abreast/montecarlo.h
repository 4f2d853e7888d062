#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "abreast/array.h"
#include "abreast/random.h"

// See docs/montecarlo.md.
namespace abreast {

/// An array for each variable of a model, whose first axis runs over the paths.
using State = std::vector<Array>;
/// For each variable a number, which all paths start from, or an array.
using Start = std::vector<Operand>;

/// Gives the state after step `i`, an int64 array with no axes that counts from 0. It is called
/// once, with arrays that have no values, and what it records is done at each step.
using StepFunction = std::function<State(const State& state, const Array& i, random::Draws& rng)>;

struct Sampling {
  Index paths = 0;
  Index steps = 0;
  std::uint64_t seed = 0;
  /// Each odd path mirrors the draws of the one before it.
  bool antithetic = false;
  /// Independent runs of all the paths. With more than one, they are the results' first axis.
  Index replicas = 1;
  /// The number of the first path, which picks its draws.
  Index first_path = 0;
  /// The streams of a seed are independent of each other.
  std::uint64_t stream = 0;
};

/// The state after all steps.
State simulate(const StepFunction& step, const Start& start, const Sampling& sampling);
/// The states after so many steps each, which must ascend.
std::vector<State> simulate(const StepFunction& step, const Start& start, const Sampling& sampling,
                            const std::vector<Index>& record);

struct Estimate {
  double value = 0;
  /// These three are NaN if the samples are fewer than two independent groups.
  double standard_error = 0;
  double low = 0;
  double high = 0;
  double confidence = 0;
  Index samples = 0;
  Index groups = 0;  ///< that are independent of each other
  Index failed = 0;  ///< samples that are NaN or infinite, which make the value NaN
};

/// A sentence for people.
std::string to_string(const Estimate& estimate);

/// Samples of the same paths, whose true mean is known.
struct Control {
  Array samples;
  double mean = 0;
};

struct EstimateOptions {
  std::vector<Control> controls = {};
  double confidence = 0.95;
  /// So many samples in a row depend on each other. By default, as they were simulated.
  std::optional<Index> group = std::nullopt;
};

/// The mean of all elements. This waits for them.
Estimate estimate(const Array& samples, const EstimateOptions& options = {});

/// These get the state after `i` steps, and are called many times.
using Payoff = std::function<Array(const State& state, const Array& i)>;
using Basis = std::function<std::vector<Array>(const State& state, const Array& i)>;

struct StoppingOptions {
  double discount = 1;  ///< of one step
  Basis basis = nullptr;
  /// Whether the rule is valued on other paths than it was fitted on, which gives a lower bound.
  bool fresh_paths = true;
};

/// The value of stopping at best after one of the steps, or never, by least squares.
Estimate optimal_stopping(const StepFunction& step, const Start& start, const Payoff& payoff,
                          const Sampling& sampling, const StoppingOptions& options = {});

/// `z` has an array for each normal draw of the step.
using Driver =
    std::function<Array(const State& state, const Array& i, const Array& y, const State& z)>;

struct BsdeOptions {
  double dt = 0;  ///< the time of one step
  Basis basis = nullptr;
};

/// Y at the start, where -dY = driver dt - Z dW and Y ends as `terminal`. Each normal draw of the
/// step, times the root of `dt`, is one dW.
Estimate bsde(const StepFunction& step, const Start& start, const Payoff& terminal,
              const Driver& driver, const Sampling& sampling, const BsdeOptions& options);

}  // namespace abreast
