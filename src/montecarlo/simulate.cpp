#include <numeric>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "graph/unstored.h"
#include "montecarlo/basis.h"
#include "montecarlo/loop_kernel.h"
#include "montecarlo/model.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

using Stops = std::span<const Index>;

/// Longer kernels could not be interrupted soon enough.
constexpr Index most_steps_at_once = 1 << 16;

/// Unlike a plain copy of a number for each path, these span any ranks that have joined.
State spanning_copies(State state) {
  for (Array& x : state) {
    const Array own = empty(x.shape(), x.dtype());
    assign(own, std::move(x));
    x = own;
  }
  return state;
}

std::vector<State> run_in_kernels(const Model& model, State state, Range paths, Index first,
                                  Stops stops) {
  for (Array& x : state) x = x[{paths.begin, paths.end}];
  std::vector<State> states;
  if (!stops.empty() && stops[0] == 0) states.push_back(spanning_copies(state));
  for (Index done = 0; states.size() < stops.size();) {
    const Stops ahead = stops.subspan(states.size());
    // A stop in the middle of a turn still shares its draws with one at the end.
    const bool keeps_two = done % 2 == 0 && ahead[0] % 2 == 1 && ahead.size() > 1 &&
                           ahead[1] == ahead[0] + 1 && ahead[1] - done <= most_steps_at_once;
    Index end = std::min(ahead[keeps_two ? 1 : 0], done + most_steps_at_once);
    if (done % 2 == 1 || end == done + 1) {
      end = done + 1;
    } else {
      end -= end % 2;
    }
    std::vector<State> made = record_loop(model, state, paths, first, {done, end}, keeps_two);
    state = made.back();
    done = end;
    if (done >= ahead[0]) states.append_range(std::views::as_rvalue(made));
  }
  return states;
}

/// Records the calls of each step as any others, so they may be of any kind, and are fused and
/// split as usual.
std::vector<State> run_step_by_step(const Model& model, State state, Index first, Stops stops) {
  const StepDraws& draws = model.draws();
  const Tape::Replay step(model.tape(), model.inputs(), model.outputs());
  std::vector<Array> of_turn = draws.outputs(0);
  of_turn.append_range(draws.outputs(1));
  const Tape::Replay draw(draws.tape(), draws.inputs(), of_turn);
  const auto count = std::ssize(draws.taken());
  std::vector<State> states;
  std::vector<Array> drawn;
  for (Index i = 0; states.size() < stops.size(); ++i) {
    if (i == stops[states.size()]) states.push_back(state);
    if (i == stops.back()) break;
    if (drawn.empty() && count > 0) {
      std::vector<Operand> numbers;
      numbers.emplace_back(arange(first, first + model.sampling().paths));
      numbers.emplace_back(i / 2);
      drawn = draw(std::move(numbers));
    }
    std::vector<Operand> values(std::from_range, std::views::as_rvalue(state));
    values.emplace_back(i);
    values.append_range(std::views::as_rvalue(std::span(drawn).first(count)));
    drawn.erase(drawn.begin(), drawn.begin() + count);
    state = step(std::move(values));
  }
  return states;
}

std::vector<State> run(const Model& model, Range paths, Index replica, Stops stops) {
  const Index first = model.sampling().first_path + replica * model.sampling().paths;
  std::vector<State> states =
      model.is_formula()
          ? run_in_kernels(model, model.start(replica), paths, first, stops)
          : run_step_by_step(model, spanning_copies(model.start(replica)), first, stops);
  model.finish(states, paths.begin);
  return states;
}

std::vector<State> run_replicas(const Model& model, Stops stops) {
  const Sampling& sampling = model.sampling();
  if (sampling.replicas == 1) return run(model, {0, sampling.paths}, 0, stops);
  std::vector<State> all(stops.size());
  for (Index replica = 0; replica < sampling.replicas; ++replica) {
    for (auto [stacked, state] :
         std::views::zip(all, run(model, {0, sampling.paths}, replica, stops))) {
      for (const auto& [k, x] : std::views::enumerate(state)) {
        Shape shape = x.shape();
        shape.insert(0, sampling.replicas);
        if (replica == 0) stacked.push_back(empty(shape, x.dtype()));
        stacked[k][replica] = std::move(x);
      }
    }
  }
  return all;
}

void note_groups(const Model& model, std::span<const Array> results) {
  const Index paths = model.sampling().replicas * model.sampling().paths;
  for (const Array& x : results)
    TrackedStorage::of(x.view()).set_groups(std::gcd(model.groups(), x.size() > paths ? paths : 0));
}

}  // namespace

State simulate(const StepFunction& step, const Start& start, const Sampling& sampling) {
  const auto model = std::make_shared<const Model>(step, start, sampling);
  const std::array stops = {sampling.steps};
  std::vector<DType> dtypes;
  Index bytes = 0;
  for (const Array& x : model->start(0)) {
    if (dtypes.size() < model->visible_count()) dtypes.push_back(x.dtype());
    bytes += sampling.paths * itemsize(x.dtype());
  }
  State state = model->is_formula() && sampling.replicas == 1 && is_too_much_to_store(bytes)
                    ? unstored(sampling.paths, dtypes,
                               [=](Range paths) { return run(*model, paths, 0, stops)[0]; })
                    : run_replicas(*model, stops)[0];
  note_groups(*model, state);
  return state;
}

std::vector<State> simulate(const StepFunction& step, const Start& start, const Sampling& sampling,
                            const std::vector<Index>& record) {
  check_sampling(sampling, "simulate");
  for (Index before = -1; const Index stop : record) {
    if (stop <= std::exchange(before, stop) || stop > sampling.steps) {
      fail(Error::Kind::value,
           "simulate: the steps to record must ascend, from 0 to {}, and {} does not",
           sampling.steps, stop);
    }
  }
  const Model model(step, start, sampling);
  std::vector<State> states = run_replicas(model, record);
  for (const State& state : states) note_groups(model, state);
  return states;
}

}  // namespace abreast
