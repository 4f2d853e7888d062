// Random numbers, simulations, and their estimates.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "module.h"

namespace abreast::python {
namespace {

using random::Draws;
using random::Generator;

/// A step may keep its `rng`, which then must not reach the library's.
struct Rng {
  std::weak_ptr<Draws*> draws;

  Draws* operator->() const {
    const std::shared_ptr<Draws*> alive = draws.lock();
    if (!alive) throw nb::value_error("the rng of a step draws only inside that step");
    return *alive;
  }
};

std::uint64_t seed_or_entropy(nb::handle seed) {
  if (seed.is_none()) return random::fresh_seed();
  const nb::object number = nb::steal(PyNumber_Index(seed.ptr()));
  if (!number) throw nb::python_error();
  if (std::uint64_t value = 0; nb::try_cast(number, value)) return value;
  throw nb::value_error("a seed is an integer from 0 up to 2**64");
}

std::vector<Array> one_or_several(nb::handle object, const char* function) {
  if (object.is_none()) throw nb::type_error((std::string(function) + " returned None").c_str());
  return is_several(object) ? to_arrays(object) : std::vector{to_array(object)};
}

/// The user's model. A state that starts as one value, and not as a tuple, stays so.
class Model {
 public:
  Model(const nb::callable& step, nb::handle start) : step_(step), is_tuple_(is_several(start)) {
    for (const nb::handle x : is_tuple_ ? nb::tuple(start) : nb::make_tuple(start))
      start_.push_back(to_operand(x));
  }

  const Start& start() const { return start_; }
  nb::object to_python(State state) const {
    return is_tuple_ ? to_handles(std::move(state)) : nb::cast(Handle{std::move(state[0])});
  }
  StepFunction step() const {
    return [this](const State& state, const Array& i, Draws& rng) {
      const auto alive = std::make_shared<Draws*>(&rng);
      return one_or_several(step_(to_python(state), computed(i), Rng{alive}), "the step");
    };
  }
  Payoff payoff(const nb::callable& function) const {
    return [&](const State& state, const Array& i) {
      return to_array(function(to_python(state), computed(i)));
    };
  }
  Basis basis(const std::optional<nb::callable>& function) const {
    if (!function) return nullptr;
    return [&](const State& state, const Array& i) {
      return one_or_several((*function)(to_python(state), computed(i)), "the basis");
    };
  }

 private:
  const nb::callable& step_;
  bool is_tuple_;
  Start start_;
};

/// Defines `name(step, start, leading..., *, paths, steps, seed, antithetic, replicas, first_path,
/// stream, rest...)`.
template <class... Leading, class... Rest, class Result, class... Annotations>
void define(Module& m, const char* name,
            Result (*function)(const Model&, const Sampling&, std::tuple<Leading...>, Rest...),
            const auto& leading, const Annotations&... rest) {
  const auto call = [function](const nb::callable& step, nb::handle start, Leading... first,
                               nb::handle paths, nb::handle steps, nb::handle seed, Flag antithetic,
                               Index replicas, Index first_path, std::uint64_t stream,
                               Rest... last) {
    return function(Model(step, start),
                    {to_index(paths), to_index(steps), seed_or_entropy(seed), antithetic, replicas,
                     first_path, stream},
                    {first...}, last...);
  };
  std::apply(
      [&](const auto&... first) {
        m.def(name, call, "step"_a, "start"_a, first..., nb::kw_only(), "paths"_a, "steps"_a,
              "seed"_a = nb::none(), "antithetic"_a = false, "replicas"_a = 1, "first_path"_a = 0,
              "stream"_a = 0, rest...);
      },
      leading);
}

Anything run_simulation(const Model& model, const Sampling& sampling, std::tuple<> /*none*/,
                        nb::handle record) {
  if (record.is_none()) return model.to_python(simulate(model.step(), model.start(), sampling));
  std::vector<Index> stops;
  for (const nb::handle stop : record) stops.push_back(to_index(stop));
  nb::list states;
  for (State& state : simulate(model.step(), model.start(), sampling, stops))
    states.append(model.to_python(std::move(state)));
  return {states};
}

Estimate run_stopping(const Model& model, const Sampling& sampling,
                      std::tuple<const nb::callable&> payoff, Real discount,
                      const std::optional<nb::callable>& basis, Flag fresh_paths) {
  return optimal_stopping(model.step(), model.start(), model.payoff(std::get<0>(payoff)), sampling,
                          {discount, model.basis(basis), fresh_paths});
}

Estimate run_bsde(const Model& model, const Sampling& sampling,
                  std::tuple<const nb::callable&, const nb::callable&> functions, Real dt,
                  const std::optional<nb::callable>& basis) {
  const Payoff terminal = [&](const State& state, const Array& /*i*/) {
    return to_array(std::get<0>(functions)(model.to_python(state)));
  };
  const Driver driver = [&](const State& state, const Array& i, const Array& y, const State& z) {
    return to_array(
        std::get<1>(functions)(model.to_python(state), computed(i), Handle{y}, to_handles(z)));
  };
  return bsde(model.step(), model.start(), terminal, driver, sampling, {dt, model.basis(basis)});
}

void bind_random(Module& m) {
  const nb::module_ random =
      m.def_submodule("random", "Random numbers with the same bits on any devices.");
  nb::class_<Generator> generator(random, "Generator",
                                  "Without a seed, it takes one from the system.");
  generator.def(
      "__init__",
      [](Generator* self, nb::handle seed, std::uint64_t stream) {
        new (self) Generator(seed_or_entropy(seed), stream);
      },
      "seed"_a = nb::none(), nb::kw_only(), "stream"_a = 0);
  nb::class_<Rng> rng(random, "Draws",
                      "The `rng` of a step. Each call gives one number for each path.");

  const auto law = [&](const char* name, auto of_generator, auto of_step, const char* doc) {
    generator.def(
        name,
        [of_generator](Generator& self, const Shape& shape, std::optional<DType> dtype) {
          return computed((self.*of_generator)(shape, dtype.value_or(DType::float64)));
        },
        "shape"_a = nb::tuple(), nb::kw_only(), "dtype"_a = nb::none(), doc);
    rng.def(
        name,
        [of_step](const Rng& self, std::optional<DType> dtype) {
          return Handle{(self.operator->()->*of_step)(dtype)};
        },
        nb::kw_only(), "dtype"_a = nb::none(), doc);
  };
  law("uniform", &Generator::uniform, &Draws::uniform, "Strictly between 0 and 1.");
  law("normal", &Generator::normal, &Draws::normal, "With the mean 0 and the variance 1.");
  law("exponential", &Generator::exponential, &Draws::exponential, "With the mean 1.");

  constexpr const char* doc = "From `low` up to but not including `high`.";
  generator.def(
      "integers",
      [](Generator& self, std::int64_t low, std::int64_t high, const Shape& shape,
         std::optional<DType> dtype) {
        return computed(self.integers(low, high, shape, dtype.value_or(DType::int64)));
      },
      "low"_a, "high"_a, "shape"_a = nb::tuple(), nb::kw_only(), "dtype"_a = nb::none(), doc);
  rng.def(
      "integers",
      [](const Rng& self, std::int64_t low, std::int64_t high) {
        return Handle{self->integers(low, high)};
      },
      "low"_a, "high"_a, doc);
}

void bind_estimate(Module& m) {
  const auto text = [](const Estimate& self) { return to_string(self); };
  nb::class_<Estimate>(m, "Estimate", "A mean, and how well it is known.")
      .def_ro("value", &Estimate::value)
      .def_ro("stderr", &Estimate::standard_error, "NaN with fewer than two independent groups.")
      .def_prop_ro("interval", [](const Estimate& self) { return std::pair(self.low, self.high); })
      .def_ro("confidence", &Estimate::confidence)
      .def_ro("samples", &Estimate::samples)
      .def_ro("groups", &Estimate::groups, "Of samples, that are independent of each other.")
      .def_ro("failed", &Estimate::failed, "Samples that are NaN or infinite.")
      .def("__float__", [](const Estimate& self) { return self.value; })
      .def("__repr__", text);
  m.def(
      "estimate",
      [](const Array& samples, const std::vector<std::pair<nb::object, nb::object>>& controls,
         Real confidence, std::optional<Index> group) {
        EstimateOptions options = {.confidence = confidence, .group = group};
        for (const auto& [values, mean] : controls)
          options.controls.push_back({to_array(values), to_real(mean)});
        return estimate(samples, options);
      },
      "samples"_a, nb::kw_only(), "controls"_a = nb::tuple(), "confidence"_a = 0.95,
      "group"_a = nb::none(),
      "The mean of all elements, with its error. A control is a pair of samples and their true "
      "mean.");
}

}  // namespace

void bind_montecarlo(Module& m) {
  bind_random(m);
  bind_estimate(m);
  define(m, "simulate", run_simulation, std::tuple(), "record"_a = nb::none(),
         "The state after all steps, or a list of those after the numbers of steps in `record`.\n\n"
         "`step(state, i, rng)` is called once, with arrays that have no values.");
  define(
      m, "optimal_stopping", run_stopping, std::tuple("payoff"_a), "discount"_a = 1.0,
      "basis"_a = nb::none(), "fresh_paths"_a = true,
      "The value of taking `payoff(state, i)` at best after one of the steps, by least squares.");
  define(m, "bsde", run_bsde, std::tuple("terminal"_a, "driver"_a), "dt"_a, "basis"_a = nb::none(),
         "Y at the start, where -dY = driver(state, i, y, z) dt - Z dW and Y ends as "
         "`terminal(state)`.");
}

}  // namespace abreast::python
