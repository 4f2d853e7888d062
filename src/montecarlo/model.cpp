#include "montecarlo/model.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "abreast/views.h"

namespace abreast::detail {
namespace {

using Kind = Error::Kind;
using Calls = std::vector<const Node*>;

constexpr std::string_view name = "simulate";
constexpr Index never = std::numeric_limits<std::int32_t>::max();

/// Whether it has one number, or one for each path.
bool is_scalar_or_vector(const View& view, Index paths) {
  return view.size() == 1 || (view.size() == paths && std::ranges::contains(view.shape, paths));
}

bool are_formula(const Tape& tape, const Calls& calls, std::span<const Array> inputs, Index paths) {
  std::vector<std::optional<DType>> held(tape.storage_count());
  for (const Array& input : inputs) {
    held[tape.number_of_traced(input.view())] = input.dtype();
    if (!is_scalar_or_vector(input.view(), paths)) return false;
  }
  for (const Node* call : calls) {
    const View& output = call->ports[0].view;
    if (!call->is_elementwise() || call->check || !is_whole(output) ||
        !is_scalar_or_vector(output, paths))
      return false;
    for (const Port& port : std::views::drop(call->ports, 1)) {
      const View& view = port.view;
      const std::optional<std::size_t> number = tape.number_of(view);
      if (!number) continue;
      if (held[*number] != view.dtype || view.shape != output.shape ||
          !(is_whole(view) || view.storage->bytes() == itemsize(view.dtype))) {
        return false;
      }
    }
    held[tape.number_of_traced(output)] = output.dtype;
  }
  return true;
}

/// It errs on the side of true, which only makes `estimate` decline.
bool couple_paths(const Tape& tape, const Calls& calls, std::span<const Array> inputs,
                  Index paths) {
  std::vector<bool> varies(tape.storage_count());
  for (const Array& input : inputs) varies[tape.number_of_traced(input.view())] = true;
  const auto follows_paths = [&](const View& view) {
    return leads_through_storage(view) && view.shape[first_long_axis(view)] == paths;
  };
  for (const Node* call : calls) {
    for (const Port& port : call->ports) {
      const std::optional<std::size_t> number = tape.number_of(port.view);
      if (!number || !varies[*number] || port.access == Access::write) continue;
      const View& output = call->ports[0].view;
      if (!(call->is_elementwise() || call->kind == Node::Kind::reduce) ||
          !follows_paths(port.view) || !follows_paths(output) ||
          first_long_axis(output) != first_long_axis(port.view))
        return true;
      varies[tape.number_of_traced(output)] = true;
    }
  }
  return false;
}

void check_next(const Array& next, const Array& start, std::size_t variable) {
  require_value(next, name);
  if (next.shape() != start.shape()) {
    fail(Kind::value,
         "simulate: variable {} of the state has the shape {}, and the step gives it {}", variable,
         to_string(start.shape()), to_string(next.shape()));
  }
  if (next.dtype() != start.dtype()) {
    fail(Kind::type,
         "simulate: variable {} of the state is {}, and the step makes it {}; start from a number "
         "of that type, such as 1.0 for 1, or convert with astype",
         variable, to_string(start.dtype()), to_string(next.dtype()));
  }
}

DType default_dtype(const State& state) {
  const auto first = std::ranges::find_if(state, is_floating, &Array::dtype);
  return first != state.end() ? real_type(first->dtype()) : DType::float64;
}

}  // namespace

void check_sampling(const Sampling& sampling, std::string_view name) {
  constexpr Index most_paths = Index{1} << 48;
  const auto require = [&](Index value, std::string_view what, Index least, Index most) {
    if (value < least || value > most)
      fail(Kind::value, "{}: {} must be from {} to {}, not {}", name, what, least, most, value);
  };
  require(sampling.paths, "paths", 1, most_paths);
  require(sampling.steps, "steps", 0, never);
  require(sampling.replicas, "replicas", 1, std::min<Index>(most_paths / sampling.paths, 1 << 20));
  require(sampling.first_path, "first_path", 0, most_paths << 12);
  if (sampling.antithetic && (sampling.paths % 2 != 0 || sampling.first_path % 2 != 0))
    fail(Kind::value, "{}: antithetic paths come in pairs, so paths and first_path must be even",
         name);
}

Model::Model(const StepFunction& step, const Start& start, const Sampling& sampling)
    : sampling_(sampling), draws_(sampling) {
  check_sampling(sampling, name);
  if (start.empty()) fail(Kind::value, "simulate: the state has no variables");
  for (const Operand& variable : start) add_variable(variable);
  tape_.open();
  for (const Array& x : this->start(0)) inputs_.push_back(tape_.add_input(x.shape(), x.dtype()));
  const Array i(tape_.add_input({}, DType::int64).view(), /*writable=*/false);
  TrackedStorage& number = TrackedStorage::of(i.view());
  number.note_valid_indices(i.view(), sampling.steps, number.version());

  draws_.open(tape_, default_dtype(start_));
  const State next = step(inputs_, i, draws_);
  if (next.size() != start_.size()) {
    fail(Kind::value, "simulate: the state has {} variables, and the step gives {}", start_.size(),
         next.size());
  }
  for (std::size_t k = 0; k < next.size(); ++k) {
    check_next(next[k], inputs_[k], k);
    outputs_.push_back(tape_.add_output(next[k]));
  }
  std::vector<Array> unknowns = inputs_;
  unknowns.append_range(draws_.taken());
  if (sampling.paths > 1 &&
      couple_paths(tape_, tape_.calls_for(outputs_), unknowns, sampling.paths))
    groups_ = std::gcd(groups_, sampling.replicas);
  if (sampling.antithetic) groups_ = std::gcd(groups_, sampling.replicas * sampling.paths / 2);
  if (tape_.groups_read() != 0)
    groups_ = sampling.replicas > 1 ? 1 : std::gcd(groups_, tape_.groups_read());
  for (Tape::Watch& watch : tape_.take_watches()) hide(std::move(watch), i);
  inputs_.push_back(i);
  inputs_.append_range(draws_.taken());
  tape_.close();
  draws_.close();
  is_formula_ = fits_one_kernel() &&
                are_formula(tape_, tape_.calls_for(outputs_), inputs_, sampling.paths) &&
                std::ranges::all_of(outputs_, [](const Array& x) { return x.ndim() == 1; });
}

// Its parameters may take 4 KiB. A number or an array takes two words, and a variable up to four
// arrays.
bool Model::fits_one_kernel() const {
  constexpr std::size_t most_words = 490;
  constexpr std::size_t most_calls = 2000;
  std::size_t words = 8 * outputs_.size();
  const auto count = [&](const Tape& tape, std::span<const Array> outputs) {
    const Calls calls = tape.calls_for(outputs);
    for (const Node* call : calls) {
      for (const Port& port : call->ports) words += tape.number_of(port.view) ? 0 : 2;
    }
    return calls.size();
  };
  std::vector<Array> drawn = draws_.outputs(0);
  drawn.append_range(draws_.outputs(1));
  return count(tape_, outputs_) + count(draws_.tape(), drawn) <= most_calls && words <= most_words;
}

State Model::start(Index replica) const {
  State state;
  for (const Array& x : start_) state.push_back(x[replica]);
  return state;
}

void Model::add_variable(const Operand& start) {
  const Index paths = sampling_.paths;
  const Index replicas = sampling_.replicas;
  const Array* array = start.array();
  if (array != nullptr) require_value(*array, name);
  Array x =
      array != nullptr ? copy(*array, Order::row_major) : full({}, *start.scalar(), start.dtype());
  Shape shape = x.ndim() > 0 ? x.shape() : Shape{1};
  if (replicas > 1 && shape.size() > 1 && shape[0] == replicas && shape[1] == paths) {
    shape.erase(0);
    shape[0] *= replicas;
  }
  if (shape[0] != 1 && shape[0] != replicas * paths) {
    // Replicas that shared a random start would not be independent.
    fail(Kind::value,
         "simulate: variable {} starts with the shape {}; its first axis must be 1 or the {} "
         "paths{}",
         start_.size(), to_string(x.shape()), replicas * paths,
         replicas > 1 ? " of all replicas, so that each has a start of its own" : "");
  }
  const bool is_shared = shape[0] == 1;
  shape[0] = paths;
  shape.insert(0, replicas);
  if (!is_shared) groups_ = std::gcd(groups_, groups_of(x.view()));
  start_.push_back(is_shared ? broadcast_to(std::move(x), shape) : reshape(std::move(x), shape));
}

void Model::hide(Tape::Watch watch, const Array& i) {
  const Shape shape = {watch.bad.size() > 1 ? watch.bad.size() : sampling_.paths};
  const auto add = [&](Index start, DType dtype) {
    start_.push_back(broadcast_to(full({}, start, dtype), {sampling_.replicas, shape[0]}));
    return inputs_.emplace_back(tape_.add_input(shape, dtype));
  };
  const DType wide = is_unsigned_integer(watch.culprits.dtype()) ? DType::uint64 : DType::int64;
  const Array when = add(never, DType::int32);
  const Array culprit = add(0, wide);
  const Array is_first = reshape(watch.bad, {-1}) & (when == never);
  outputs_.push_back(tape_.add_output(where(is_first, astype(i, DType::int32), when)));
  outputs_.push_back(tape_.add_output(where(is_first, reshape(watch.culprits, {-1}), culprit)));
  checks_.push_back({watch.bad.shape(), std::move(watch.complaint)});
}

void Model::finish(std::vector<State>& states, Index first) const {
  Check check;
  if (!checks_.empty() && !states.empty()) {
    const auto hidden = std::span(states.back()).subspan(visible_count());
    Array earliest = min(hidden[0]);
    for (std::size_t k = 2; k < hidden.size(); k += 2) earliest = minimum(earliest, min(hidden[k]));
    earliest = astype(std::move(earliest), DType::int64);
    const auto step = std::make_shared<std::atomic<Index>>();
    check.searches.push_back(
        {earliest.view(), earliest.view(), [step](Index when, Index) { *step = when; }});
    for (const auto& [k, hidden_check] : std::views::enumerate(checks_)) {
      const auto complaint = [step, first, hidden_check](Index place, const std::string& value) {
        const auto& [shape, complain] = hidden_check;
        const Error cause =
            complain(describe_index(product(shape) > 1 ? first + place : 0, shape), value);
        return Error(cause.kind(),
                     fmt::format("simulate: at step {}: {}", step->load(), cause.what()));
      };
      search_for((hidden[2 * k] == earliest) & (earliest != never), hidden[2 * k + 1], complaint,
                 check);
    }
  }
  for (State& state : states) {
    state.resize(visible_count());
    if (check.searches.empty()) continue;
    for (Array& x : state) x = checked(std::move(x), check);
  }
}

}  // namespace abreast::detail
