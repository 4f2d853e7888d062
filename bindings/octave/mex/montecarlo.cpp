// Simulations whose functions are handles, and estimates from their paths.

#include <algorithm>
#include <ranges>

#include "callback.h"
#include "classes.h"
#include "functions.h"
#include "native.h"
#include "options.h"
#include "records.h"
#include "step.h"

namespace abreast::matlab {
namespace {

using Arrays = std::vector<Array>;

/// With no axes of length 1, as the library has a number or the paths.
Array bare(const Array& x) {
  Dims dims = x.dims();
  std::erase(dims, 1);
  return reshaped(x, dims);
}

/// The items of a cell, or the columns of a matrix.
Arrays vectors_of(const mxArray* value) {
  Arrays items = items_of(value);
  if (mxIsCell(value) || items[0].dims().size() > 2 || items[0].dims()[1] == 1) return items;
  return columns_of(items[0]);
}

/// With the library's shape of `model`, for a scalar or an array of its size.
Array shaped_like(const Array& x, const abreast_array* model, std::string_view what) {
  const abreast_ints axes = abreast_shape(model);
  const Ints shape(axes.values, axes.values + axes.count);
  const Dims dims = reversed(shape);
  if (x.dims() == trimmed(dims)) return reshaped(x, dims);
  if (x.is_scalar()) return make(abreast_broadcast_to, bare(x), shape);
  fail("{} is {}, but must be {} or a scalar", what, to_string(x.dims()), to_string(trimmed(dims)));
}

/// A function handle of a model. It takes the variables, a driver's `y` and `z`, and if it wants to
/// the number of a step.
class Handle {
 public:
  enum class Role : std::uint8_t { step, value, basis };

  Handle(const Call& call, std::size_t position, const char* what, Role role)
      : function_(call.raw(position)), what_(what), role_(role) {
    if (!is_object_of(function_, "function_handle")) fail("{} must be a function handle", what);
    const mxArray* count = evaluate("abreast.internal.parameter_count", {function_});
    if (!mxIsEmpty(count)) parameters_ = static_cast<Index>(mxGetScalar(count));
  }

  abreast_function for_library() { return {nullptr, call, this}; }
  void rethrow() const { callback_.rethrow(); }

 private:
  static int call(abreast_moment* now, void* context) {
    auto& self = *static_cast<Handle*>(context);
    return self.callback_.attempt([&] {
      for (const Array& x : self.role_ == Role::step ? self.next_state(now) : self.values(*now))
        check(abreast_give(now, x.handle()));
    });
  }

  Arrays arguments(const abreast_moment& now) const {
    Arrays list;
    for (const abreast_array* x : std::span(now.state.values, now.state.count))
      list.push_back(make(abreast_share, x));
    if (now.y != nullptr) {
      list.push_back(make(abreast_share, now.y));
      list.push_back(now.z.count == 0   ? filled({list.back().numel(), 0}, 0, ABREAST_FLOAT64)
                     : now.z.count == 1 ? make(abreast_share, now.z.values[0])
                                        : make(abreast_stack, now.z, Index{0}));
    }
    if (!parameters_ || parameters_ == std::ssize(list)) return list;
    if (parameters_ >= 0 && parameters_ != std::ssize(list) + 1) {
      fail(
          "{} takes {} arguments, but must take {}: one for each variable{}. The number of the "
          "step may follow",
          what_, *parameters_, list.size(), now.y != nullptr ? ", Y and Z" : "");
    }
    const Array done = make(abreast_share, now.i);
    const Array number = nonnegative(cast(done, ABREAST_FLOAT64));
    list.push_back(role_ == Role::step ? nonnegative(number + 1) : number);
    if (role_ == Role::step) list.back().facts().position = std::make_shared<Array>(done);
    return list;
  }

  Arrays values(const abreast_moment& now) const {
    Arrays found =
        call_handle(function_, arguments(now), 1, role_ == Role::basis ? vectors_of : items_of);
    if (role_ == Role::value && found.size() != 1) fail("{} must return an array", what_);
    for (Array& x : found)
      x = shaped_like(as_real(x), now.state.values[0], fmt::format("a result of {}", what_));
    return found;
  }

  Arrays next_state(abreast_moment* now) const {
    Step step(now);  // NOLINT(misc-const-correctness): calls reach it by `Step::open`
    Arrays next = call_handle(function_, arguments(*now), now->state.count, items_of);
    step.check();
    if (next.size() != now->state.count)
      fail("the step returns {} values for {} variables", next.size(), now->state.count);
    for (auto&& [k, x] : std::views::enumerate(next)) {
      const abreast_array* variable = now->state.values[k];
      const DType dtype = abreast_dtype_of(variable);
      if (x.dtype() == ABREAST_BOOL || (x.facts().number && is_float(dtype)))
        x = converted(x, dtype);
      if (x.dtype() != dtype) {
        fail("variable {} starts as {}, but the step returns it as {}; cast one of them", k + 1,
             description(dtype), description(x.dtype()));
      }
      x = shaped_like(x, variable, fmt::format("result {} of the step", k + 1));
    }
    return next;
  }

  static std::string description(DType dtype) {
    return fmt::format("{}{}", is_complex(dtype) ? "complex " : "", class_of(dtype).name);
  }

  const mxArray* function_;
  const char* what_;
  Role role_;
  std::optional<Index> parameters_;  ///< negative if it takes any number
  Callback callback_;
};

/// From the arguments STEP, START, and after some functions PATHS, STEPS and the options.
class Simulation {
 public:
  Simulation(const Call& call, std::size_t paths_position,
             std::vector<std::string_view> own_options)
      : options(call, paths_position + 2, with_sampling(std::move(own_options))),
        sampling{integer_in(call, paths_position, "the number of paths"),
                 integer_in(call, paths_position + 1, "the number of steps"),
                 options.find("Seed")
                     ? static_cast<std::uint64_t>(options.integer("Seed").value_or(0))
                     : next_seed(),
                 options.number("Antithetic").value_or(0) != 0,
                 options.integer("Replicas").value_or(1),
                 options.integer("FirstPath").value_or(1) - 1,
                 static_cast<std::uint64_t>(current_stream())},
        step_(call, 0, "the step", Handle::Role::step),
        start_(items_of(call.raw(1))) {
    if (sampling.replicas < 1 || sampling.first_path < 0)
      fail("Replicas and FirstPath count from 1");
    for (Array& x : start_) {
      if (!x.is_scalar() && x.dims() != Dims{sampling.paths, sampling.replicas}) {
        fail("variable {} starts as {}, but must be {}x{} or a scalar", named_.size() + 1,
             to_string(x.dims()), sampling.paths, sampling.replicas);
      }
      named_.push_back({nullptr, 0, (x = bare(x)).handle()});
    }
    model = {step_.for_library(), named_.data(), named_.size(), nullptr, 0};
    if (const auto position = options.find("Basis"))
      basis_.emplace(call, *position, "the basis", Handle::Role::basis);
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() = default;

  abreast_function basis() { return basis_ ? basis_->for_library() : abreast_function(); }

  void finish(abreast_status status) const {
    step_.rethrow();
    if (basis_) basis_->rethrow();
    check(status);
  }

  const Options options;
  const abreast_sampling sampling;
  abreast_model model = {};

 private:
  static std::vector<std::string_view> with_sampling(std::vector<std::string_view> names) {
    names.insert(names.begin(), {"Seed", "Antithetic", "Replicas", "FirstPath"});
    return names;
  }

  Handle step_;
  std::optional<Handle> basis_;
  Arrays start_;
  std::vector<abreast_named> named_;
};

void simulate(Call& call) {
  const Simulation simulation(call, 2, {"Record"});
  const std::optional<std::size_t> position = simulation.options.find("Record");
  const Ints record = position ? call.integers(*position) : Ints();
  if (position && record.empty()) fail("Record must name a step");
  const std::size_t variables = simulation.model.start_count;
  if (call.results_wanted() > std::max<std::size_t>(variables, 1))
    fail("there is one result for each variable");
  std::vector<abreast_array*> made(variables * std::max<std::size_t>(record.size(), 1) + 1);
  simulation.finish(
      abreast_simulate(&simulation.model, &simulation.sampling, for_c(record), made.data()));
  const Arrays states(made.begin(), made.end() - 1);
  for (std::size_t k = 0; k < call.results_wanted(); ++k) {
    if (!position) {
      call.give(states[k]);
      continue;
    }
    // Not the columns of a matrix, which would forget how the paths depend on each other.
    mxArray* cell = mxCreateCellMatrix(1, static_cast<mwSize>(record.size()));
    for (std::size_t i = 0; i < record.size(); ++i)
      mxSetCell(cell, static_cast<mwIndex>(i), object_of(hold(states[i * variables + k])));
    call.give(cell);
  }
}

Record estimation_record(const abreast_estimation& e) {
  return {{"value", e.value},
          {"standard_error", e.standard_error},
          {"low", e.low},
          {"high", e.high},
          {"confidence", e.confidence},
          {"samples", e.samples},
          {"groups", e.groups},
          {"failed", e.failed},
          {"text", e.text}};
}

void give(Call& call, abreast_estimation* found) {
  const Owned<abreast_estimation> owner(found, abreast_estimation_free);
  call.give(struct_of(found, estimation_record));
}

/// C would take 0 for the default.
double positive(const Options& options, std::string_view name) {
  const std::optional<double> number = options.number(name);
  if (number && !(*number > 0)) fail("{} must be positive, not {}", name, *number);
  return number.value_or(0);
}

void estimate(Call& call) {
  const Options options(call, 1, {"Controls", "Means", "Confidence", "Group"});
  const Array samples = as_real(call.array(0));
  const auto controls_at = options.find("Controls");
  const auto means_at = options.find("Means");
  Arrays arrays = controls_at ? items_of(call.raw(*controls_at)) : Arrays();
  const auto means = means_at ? numbers_of(call.native(*means_at)) : std::vector<double>();
  if (arrays.size() != means.size()) fail("each of the Controls needs one of the Means");
  std::vector<abreast_control> controls;
  for (auto&& [x, mean] : std::views::zip(arrays, means)) {
    x = shaped_like(as_real(x), samples.handle(), "a control");
    controls.push_back({x.handle(), mean});
  }
  positive(options, "Group");
  const abreast_estimate_options own = {controls.data(), controls.size(),
                                        positive(options, "Confidence"),
                                        options.integer("Group").value_or(0)};
  abreast_estimation* found = nullptr;
  check(abreast_estimate(samples.handle(), &own, &found));
  give(call, found);
}

void optimal_stopping(Call& call) {
  Simulation simulation(call, 3, {"Discount", "Basis", "FreshPaths"});
  Handle payoff(call, 2, "the payoff", Handle::Role::value);
  const abreast_stopping_options options = {positive(simulation.options, "Discount"),
                                            simulation.basis(),
                                            simulation.options.number("FreshPaths") == 0};
  abreast_estimation* found = nullptr;
  const abreast_status status = abreast_optimal_stopping(&simulation.model, payoff.for_library(),
                                                         &simulation.sampling, &options, &found);
  payoff.rethrow();
  simulation.finish(status);
  give(call, found);
}

void bsde(Call& call) {
  Simulation simulation(call, 5, {"Basis"});
  Handle terminal(call, 2, "the terminal value", Handle::Role::value);
  Handle driver(call, 3, "the driver", Handle::Role::value);
  const abreast_bsde_options options = {number_in(call, 4, "the time of a step"),
                                        simulation.basis()};
  abreast_estimation* found = nullptr;
  const abreast_status status =
      abreast_bsde(&simulation.model, terminal.for_library(), driver.for_library(),
                   &simulation.sampling, &options, &found);
  terminal.rethrow();
  driver.rethrow();
  simulation.finish(status);
  give(call, found);
}

Array regress(const Call& call) {
  call.expect(2, 2);
  const Array values = as_real(call.array(0));
  const Array flat = reshaped(values, {values.numel()});
  const Arrays items = items_of(call.raw(1));
  const bool is_one = items.size() == 1 && items[0].dims() == values.dims();
  Arrays vectors = is_one ? items : vectors_of(call.raw(1));
  for (Array& x : vectors)
    x = reshaped(shaped_like(as_real(x), values.handle(), "a vector"), {values.numel()});
  return make(abreast_regress, abreast_arrays{handles_of(vectors).data(), vectors.size()}, flat);
}

}  // namespace

Functions montecarlo_functions() {
  return {{"simulate", simulate},
          {"estimate", estimate},
          {"optimal_stopping", optimal_stopping},
          {"bsde", bsde},
          {"regress", giving(regress)}};
}

}  // namespace abreast::matlab
