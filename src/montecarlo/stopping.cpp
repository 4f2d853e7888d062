// Longstaff and Schwartz's method, on the public interface. All money is discounted to the start.

#include <cmath>

#include "abreast/abreast.hpp"
#include "montecarlo/basis.h"
#include "support/fail.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

class Rule {
 public:
  Rule(const Payoff& payoff, const StoppingOptions& options, const std::vector<State>& states)
      : payoff_(payoff),
        discount_(options.discount),
        functions_(options.basis, {.hint = payoff}, states),
        weights_(states.size()) {}

  /// What each path gets. The first call fits the value of going on, from the last date back.
  Estimate value_on(std::vector<State> states) {
    Array cash = maximum(gain(states.back(), std::ssize(states) - 1), 0);
    for (states.pop_back(); states.size() > 1; states.pop_back()) {
      const Index date = std::ssize(states) - 1;
      std::optional<Array>& weights = weights_[date];
      if (!weights) weights = fit(states.back(), date, cash);
      const Array now = gain(states.back(), date);
      const Array later = combination(functions_.at(states.back(), date), *weights);
      // NaN for a path that has failed, and else 0.
      const Array mark = 0 * (cash + where(now <= 0, 0, later + now));
      cash = where(now > maximum(later, 0), now, cash) + mark;
    }
    return estimate(cash);
  }

 private:
  Array gain(const State& state, Index date) const {
    return call_for_each_path(payoff_, state, date, "the payoff") * std::pow(discount_, date);
  }

  /// Paths that fail are counted later, and must not spoil the others.
  Array fit(const State& state, Index date, const Array& cash) const {
    const Array is_in = gain(state, date) > 0;
    std::vector<Array> functions = functions_.at(state, date);
    for (Array& x : functions) x = where(functions_.are_own() ? is_in & isfinite(x) : is_in, x, 0);
    return linalg::regress(std::move(functions), finite_part(cash));
  }

  const Payoff& payoff_;
  double discount_;
  Functions functions_;
  std::vector<std::optional<Array>> weights_;
};

}  // namespace

Estimate optimal_stopping(const StepFunction& step, const Start& start, const Payoff& payoff,
                          const Sampling& sampling, const StoppingOptions& options) {
  if (!(options.discount > 0) || std::isinf(options.discount))
    fail(Error::Kind::value, "optimal_stopping: the discount is one step's factor, above 0, not {}",
         options.discount);
  std::vector<State> states = record_all(step, start, sampling);
  Rule rule(payoff, options, states);
  const Estimate fitted = rule.value_on(std::move(states));
  if (!options.fresh_paths || fitted.failed > 0) return fitted;
  return rule.value_on(record_all(step, start, next_paths(sampling)));
}

}  // namespace abreast
