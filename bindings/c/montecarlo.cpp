// Models, from text or from callbacks, and what is estimated from them.

#include "abreast/montecarlo.h"

#include <fmt/format.h>

#include "formula/model.h"
#include "translation.h"

using namespace abreast;     // NOLINT(google-build-using-namespace)
using namespace abreast::c;  // NOLINT(google-build-using-namespace)

namespace {

struct Moment : abreast_moment {
  random::Draws* draws;
  State results = {};
};

Moment& moment_of(abreast_moment* now) {
  return *static_cast<Moment*>(required(now, "the moment"));
}

random::Draws& draws_of(abreast_moment* now) {
  random::Draws* draws = moment_of(now).draws;
  if (draws == nullptr) throw Misuse("only a step can draw");
  return *draws;
}

std::optional<DType> unless_null(const abreast_dtype* dtype) {
  return dtype == nullptr ? std::nullopt : std::optional(of(*dtype));
}

State results_of(const abreast_function& function, const State& state, const Array& i,
                 random::Draws* draws = nullptr, const Array* y = nullptr, const State& z = {}) {
  const Handles state_handles(state);
  const Handles z_handles(z);
  const abreast_array i_handle = {i};
  const abreast_array y_handle = {y != nullptr ? *y : Array()};
  Moment now = {
      {state_handles.list(), &i_handle, y != nullptr ? &y_handle : nullptr, z_handles.list()},
      draws};
  require_success(function.callback(&now, function.context));
  return std::move(now.results);
}

Array only(State results, const char* what) {
  if (results.size() != 1)
    throw Misuse(fmt::format("{} must give one result, not {}", what, results.size()));
  return std::move(results[0]);
}

bool is_text(const abreast_function& function, const char* what) {
  if ((function.text == nullptr) == (function.callback == nullptr))
    throw Misuse(fmt::format("{} needs either a text or a callback", what));
  return function.text != nullptr;
}

Operand value_of(const abreast_named& named) {
  return named.array != nullptr ? operand(named.array) : named.number;
}

class Model {
 public:
  explicit Model(const abreast_model* model)
      : step_(required(model, "the model")->step),
        start_(span_of(model->start, model->start_count, "the start")),
        parameters_(span_of(model->parameters, model->parameter_count, "the list of parameters")) {}

  Start start() const {
    Start values;
    for (const abreast_named& variable : start_) values.push_back(value_of(variable));
    return values;
  }

  StepFunction step() const {
    if (is_text(step_, "the step")) return names().step(step_.text);
    return [f = step_](const State& state, const Array& i, random::Draws& draws) {
      return results_of(f, state, i, &draws);
    };
  }

  Payoff payoff(abreast_function f, const char* what) const {
    if (is_text(f, what)) return names().payoff(f.text);
    return [=](const State& state, const Array& i) { return only(results_of(f, state, i), what); };
  }

  Basis basis(abreast_function f) const {
    if (f.text == nullptr && f.callback == nullptr) return nullptr;
    if (is_text(f, "the basis")) return names().basis(f.text);
    return [=](const State& state, const Array& i) { return results_of(f, state, i); };
  }

  Driver driver(abreast_function f) const {
    if (is_text(f, "the driver")) return names().driver(f.text);
    return [=](const State& state, const Array& i, const Array& y, const State& z) {
      return only(results_of(f, state, i, nullptr, &y, z), "the driver");
    };
  }

 private:
  formula::Model names() const {
    std::vector<std::string> variables;
    for (const abreast_named& variable : start_)
      variables.emplace_back(required(variable.name, "the name of a variable"));
    std::vector<formula::Model::Parameter> parameters;
    for (const abreast_named& parameter : parameters_)
      parameters.emplace_back(required(parameter.name, "the name of a parameter"),
                              value_of(parameter));
    return {std::move(variables), parameters};
  }

  abreast_function step_;
  std::span<const abreast_named> start_;
  std::span<const abreast_named> parameters_;
};

Sampling sampling_of(const abreast_sampling* sampling) {
  const auto [paths, steps, seed, antithetic, replicas, first_path, stream] =
      *required(sampling, "the sampling");
  return {paths,      steps, seed, antithetic, unless_zero(replicas).value_or(Sampling().replicas),
          first_path, stream};
}

template <class Options>
Options or_zeros(const Options* options) {
  return options != nullptr ? *options : Options();
}

struct OwnedEstimation : abreast_estimation {
  explicit OwnedEstimation(const Estimate& e)
      : abreast_estimation{nullptr,      e.value,   e.standard_error, e.low,   e.high,
                           e.confidence, e.samples, e.groups,         e.failed},
        sentence(to_string(e)) {
    text = sentence.c_str();
  }
  std::string sentence;
};

}  // namespace

abreast_status abreast_give(abreast_moment* now, const abreast_array* result) {
  return guarded(__func__, [&] { moment_of(now).results.push_back(of(result)); });
}

abreast_status abreast_draw_uniform(abreast_moment* now, const abreast_dtype* dtype,
                                    abreast_array** out) {
  return produce(__func__, out, [&] { return draws_of(now).uniform(unless_null(dtype)); });
}
abreast_status abreast_draw_normal(abreast_moment* now, const abreast_dtype* dtype,
                                   abreast_array** out) {
  return produce(__func__, out, [&] { return draws_of(now).normal(unless_null(dtype)); });
}
abreast_status abreast_draw_exponential(abreast_moment* now, const abreast_dtype* dtype,
                                        abreast_array** out) {
  return produce(__func__, out, [&] { return draws_of(now).exponential(unless_null(dtype)); });
}
abreast_status abreast_draw_integers(abreast_moment* now, int64_t low, int64_t high,
                                     abreast_array** out) {
  return produce(__func__, out, [&] { return draws_of(now).integers(low, high); });
}

abreast_status abreast_simulate(const abreast_model* model, const abreast_sampling* sampling,
                                abreast_ints record, abreast_array** out) {
  return produce_all(__func__, out, [&] {
    const Model own(model);
    if (record.values == nullptr && record.count == 0)
      return simulate(own.step(), own.start(), sampling_of(sampling));
    const auto steps = span_of(record.values, record.count, "the record");
    State all;
    for (const State& state :
         simulate(own.step(), own.start(), sampling_of(sampling), {steps.begin(), steps.end()}))
      all.append_range(state);
    return all;
  });
}

void abreast_estimation_free(abreast_estimation* estimation) {
  delete static_cast<OwnedEstimation*>(estimation);
}

abreast_status abreast_estimate(const abreast_array* samples,
                                const abreast_estimate_options* options, abreast_estimation** out) {
  return produce<OwnedEstimation>(__func__, out, [&] {
    const auto [controls, control_count, confidence, group] = or_zeros(options);
    EstimateOptions own = {.group = unless_zero(group)};
    own.confidence = unless_zero(confidence).value_or(own.confidence);
    for (const abreast_control& control : span_of(controls, control_count, "the list of controls"))
      own.controls.emplace_back(of(control.samples), control.mean);
    return estimate(of(samples), own);
  });
}

abreast_status abreast_optimal_stopping(const abreast_model* model, abreast_function payoff,
                                        const abreast_sampling* sampling,
                                        const abreast_stopping_options* options,
                                        abreast_estimation** out) {
  return produce<OwnedEstimation>(__func__, out, [&] {
    const Model own(model);
    const auto [discount, basis, same_paths] = or_zeros(options);
    return optimal_stopping(own.step(), own.start(), own.payoff(payoff, "the payoff"),
                            sampling_of(sampling),
                            {unless_zero(discount).value_or(StoppingOptions().discount),
                             own.basis(basis), !same_paths});
  });
}

abreast_status abreast_bsde(const abreast_model* model, abreast_function terminal,
                            abreast_function driver, const abreast_sampling* sampling,
                            const abreast_bsde_options* options, abreast_estimation** out) {
  return produce<OwnedEstimation>(__func__, out, [&] {
    const Model own(model);
    const auto [dt, basis] = or_zeros(options);
    return bsde(own.step(), own.start(), own.payoff(terminal, "the terminal value"),
                own.driver(driver), sampling_of(sampling), {dt, own.basis(basis)});
  });
}
