// abreast.particles.

#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <limits>

#include "module.h"

namespace abreast::python {
namespace {

using namespace particles;  // NOLINT(google-build-using-namespace)
using Keywords = nb::typed<nb::dict, nb::str, nb::any>;

constexpr double infinity = std::numeric_limits<double>::infinity();

Method to_method(const std::string& name) {
  if (name == "auto") return Method::automatic;
  if (name == "all_pairs") return Method::all_pairs;
  if (name == "tree") return Method::tree;
  throw nb::value_error(
      ("the method is 'auto', 'all_pairs' or 'tree', not '" + name + "'").c_str());
}

std::vector<double> to_numbers(nb::handle object) {
  if (object.is_none()) return {};
  const Array numbers = to_array(object);
  if (numbers.ndim() > 1) throw nb::value_error("a box or a gravity has one number for each axis");
  return numbers.to_vector<double>();
}

/// A list of numbers is one field.
bool are_several(nb::handle fields) {
  return is_several(fields) && (nb::len(fields) == 0 || nb::hasattr(fields[0], "__len__"));
}

std::vector<Array> to_fields(nb::handle fields) {
  if (fields.is_none()) return {};
  return are_several(fields) ? to_arrays(fields) : std::vector{to_array(fields)};
}

/// A law gets its fields as they were given: not at all, as one array, or as a tuple.
struct PythonLaw {
  nb::callable function;
  double cutoff;

  Pairwise for_fields(nb::handle given) const {
    const auto law = [this, given](const Array& r, const std::vector<Array>& own,
                                   const std::vector<Array>& other) -> PairTerms {
      const auto as_given = [&](const std::vector<Array>& fields) -> nb::object {
        return are_several(given) ? to_handles(fields) : nb::cast(Handle{fields[0]});
      };
      const nb::object terms =
          own.empty() ? function(Handle{r}) : function(Handle{r}, as_given(own), as_given(other));
      if (terms.is_none() || (is_several(terms) && nb::len(terms) != 2))
        throw nb::type_error("a law must return a force, or a force and an energy");
      if (!is_several(terms)) return {to_operand(terms)};
      return {to_operand(terms[0]), to_operand(terms[1])};
    };
    return {law, cutoff};
  }
};

using PythonInteraction = std::variant<Gravity, LennardJones, Fluid, PythonLaw>;

/// The potential costs time, so it is found when it is first asked for.
struct PythonAttraction {
  Array acceleration;
  std::optional<Array> potential;
  std::function<std::optional<Array>()> find_potential;
};

struct PythonSimulation {
  Simulation simulation;
  std::optional<double> dt;
  bool has_one_field;

  std::optional<double> dt_or(const std::optional<Real>& given) const {
    return given ? std::optional<double>(*given) : dt;
  }
};

Keywords keywords_of(const particles::State& state, bool has_one_field = false) {
  nb::dict keywords;
  const auto add = [&](const char* name, const std::optional<Array>& array) {
    if (array) keywords[name] = Handle{*array};
  };
  add("position", state.position);
  add("velocity", state.velocity);
  add("mass", state.mass.array() != nullptr ? *state.mass.array() : full({}, *state.mass.scalar()));
  add("id", state.id);
  add("density", state.density);
  add("wall", state.wall);
  if (has_one_field) add("fields", state.fields[0]);
  if (!has_one_field && !state.fields.empty()) keywords["fields"] = to_handles(state.fields);
  if (!state.box.empty()) keywords["box"] = state.box;
  keywords["time"] = state.time;
  keywords["step"] = state.step;
  return keywords;
}

Keywords keywords_of(const particles::Start& start) {
  Keywords keywords = keywords_of(start.state);
  std::visit(
      [&]<class Force>(const Force& force) {
        if constexpr (!std::same_as<Force, Pairwise>) keywords["force"] = Force(force);
      },
      start.interaction);
  keywords["dt"] = start.dt;
  return keywords;
}

void bind_interactions(nb::module_& m) {
  nb::class_<Gravity>(m, "Gravity", "See `gravity`.")
      .def(
          "__init__",
          [](Gravity* self, Real softening, const std::string& method, Real tolerance,
             Real constant) {
            new (self) Gravity{softening, to_method(method), tolerance, constant};
          },
          "softening"_a = 0.0, "method"_a = "auto", "tolerance"_a = 1e-3, "G"_a = 1.0)
      .def_ro("softening", &Gravity::softening);
  nb::class_<LennardJones>(m, "LennardJones", "See `lennard_jones`.")
      .def(nb::init<Real, Real, Real, Flag>(), "cutoff"_a = 2.5, "epsilon"_a = 1.0, "sigma"_a = 1.0,
           "shifted"_a = false)
      .def_ro("cutoff", &LennardJones::cutoff);
  nb::class_<Fluid>(m, "Fluid", "Weakly compressible SPH, within two smoothing lengths.")
      .def(
          "__init__",
          [](Fluid* self, Real length, Real speed, Real density, Real viscosity, Real diffusion,
             nb::handle gravity) {
            new (self) Fluid{length, speed, density, viscosity, diffusion, to_numbers(gravity)};
          },
          "smoothing_length"_a, "sound_speed"_a, "rest_density"_a = Fluid().rest_density,
          "viscosity"_a = Fluid().viscosity, "diffusion"_a = Fluid().diffusion,
          "gravity"_a = nb::none())
      .def_ro("smoothing_length", &Fluid::smoothing_length)
      .def_ro("sound_speed", &Fluid::sound_speed);
  nb::class_<PythonLaw>(m, "Pairwise", "See `pairwise`.")
      .def(nb::init<nb::callable, Real>(), "law"_a, "cutoff"_a = infinity);
}

void bind_forces(nb::module_& m) {
  nb::class_<PythonAttraction>(m, "Attraction")
      .def_prop_ro("acceleration",
                   [](const PythonAttraction& self) { return Handle{self.acceleration}; })
      .def_prop_ro(
          "potential",
          [](PythonAttraction& self) {
            if (!self.potential) self.potential = self.find_potential();
            return Handle{self.potential.value_or(Array())};
          },
          "At each particle, for a unit of mass.");
  m.def(
      "gravity",
      [](const Array& position, const Operand& mass, Real softening, const std::string& method,
         Real tolerance, Real constant, Flag potential) {
        const Gravity options = {softening, to_method(method), tolerance, constant};
        Attraction found = gravity(position, mass, options, potential);
        PythonAttraction result = {std::move(found.acceleration), std::move(found.potential), {}};
        if (potential) return result;
        result.find_potential = [options, position = copy(position),
                                 mass = mass.array() != nullptr ? copy(*mass.array()) : mass] {
          return gravity(position, mass, options, /*with_potential=*/true).potential;
        };
        return result;
      },
      "position"_a, "mass"_a, "softening"_a = 0.0, "method"_a = "auto", "tolerance"_a = 1e-3,
      "G"_a = 1.0, "potential"_a = false,
      "The accelerations, to a relative L2 error of `tolerance` unless the method is "
      "'all_pairs'.\n\n"
      "With `potential`, one pass finds the potentials too.");

  nb::class_<Forces>(m, "Forces")
      .def_prop_ro("force", [](const Forces& self) { return Handle{self.force}; })
      .def_ro("energy", &Forces::energy, "NaN for a law that gives none.")
      .def_ro("virial", &Forces::virial, "The sum of r . f over the pairs.");
  m.def(
      "lennard_jones",
      [](const Array& position, nb::handle box, Real cutoff, Real epsilon, Real sigma,
         Flag shifted) {
        return lennard_jones(position, to_numbers(box), {cutoff, epsilon, sigma, shifted});
      },
      "position"_a, "box"_a = nb::none(), "cutoff"_a = 2.5, "epsilon"_a = 1.0, "sigma"_a = 1.0,
      "shifted"_a = false, "`box` has the periods of space: none, one, or one for each axis.");
  m.def(
      "pairwise",
      [](const nb::callable& law, const Array& position, nb::handle box, Real cutoff,
         nb::handle fields) {
        const PythonLaw given = {law, cutoff};
        return pairwise(given.for_fields(fields), position, to_numbers(box), to_fields(fields));
      },
      "law"_a, "position"_a, "box"_a = nb::none(), "cutoff"_a = infinity, "fields"_a = nb::none(),
      "`law(r)`, or with fields `law(r, own, other)`, gives a pair's force, or its force and "
      "energy.\n\n"
      "A positive force repels. The law is called once, with arrays that have no values.");
}

void start_simulation(PythonSimulation* self, const Array& position, std::optional<Array> velocity,
                      const Operand& mass, const PythonInteraction& force, std::optional<Real> dt,
                      nb::handle box, std::optional<Array> id, std::optional<Array> density,
                      std::optional<Array> wall, nb::handle fields, Real time, Index step) {
  const particles::State state = {position,
                                  std::move(velocity),
                                  mass,
                                  std::move(id),
                                  std::move(density),
                                  std::move(wall),
                                  to_fields(fields),
                                  to_numbers(box),
                                  time,
                                  step};
  const Interaction interaction = std::visit(
      [&]<class Force>(const Force& given) -> Interaction {
        if constexpr (std::same_as<Force, PythonLaw>) {
          return given.for_fields(fields);
        } else {
          return given;
        }
      },
      force);
  new (self) PythonSimulation{{state, interaction}, dt, !fields.is_none() && !are_several(fields)};
}

void bind_simulation(nb::module_& m) {
  nb::class_<Diagnostics>(m, "Diagnostics")
      .def_ro("kinetic", &Diagnostics::kinetic)
      .def_ro("potential", &Diagnostics::potential)
      .def_prop_ro("energy", &Diagnostics::energy)
      .def_ro("virial", &Diagnostics::virial)
      .def_ro("momentum", &Diagnostics::momentum)
      .def("__repr__", [](const Diagnostics& self) {
        return nb::str("kinetic {:g}, potential {:g}, virial {:g}, momentum {}")
            .format(self.kinetic, self.potential, self.virial, self.momentum);
      });
  nb::class_<Holding>(m, "Holding", "What one device holds.")
      .def_ro("device", &Holding::device)
      .def_ro("particles", &Holding::particles)
      .def_ro("ghosts", &Holding::ghosts)
      .def("__repr__", [](const Holding& self) {
        return nb::str("{}: {} particles, {} ghosts")
            .format(self.device, self.particles, self.ghosts);
      });

  using Self = PythonSimulation;
  nb::class_<Self>(m, "Simulation",
                   "Particles that move by leapfrog steps, and stay on the devices.")
      .def("__init__", start_simulation, "position"_a, "velocity"_a = nb::none(), "mass"_a = 1.0,
           nb::kw_only(), "force"_a, "dt"_a = nb::none(), "box"_a = nb::none(), "id"_a = nb::none(),
           "density"_a = nb::none(), "wall"_a = nb::none(), "fields"_a = nb::none(), "time"_a = 0.0,
           "step"_a = 0)
      .def(
          "advance",
          [](Self& self, nb::handle steps, std::optional<Real> dt) {
            self.simulation.advance(to_index(steps), self.dt_or(dt));
          },
          "steps"_a = 1, "dt"_a = nb::none(), "A fluid takes shorter steps where it must.")
      .def(
          "advance_to",
          [](Self& self, Real time, std::optional<Real> dt) {
            self.simulation.advance_to(time, self.dt_or(dt));
          },
          "time"_a, "dt"_a = nb::none(), "The last step is cut to end at `time`.")
      .def_prop_ro("time", [](const Self& self) { return self.simulation.time(); })
      .def_prop_ro("step", [](const Self& self) { return self.simulation.step(); })
      .def_prop_ro("position",
                   [](const Self& self) { return Handle{read_only(self.simulation.position())}; })
      .def_prop_ro("velocity",
                   [](const Self& self) { return Handle{read_only(self.simulation.velocity())}; })
      .def(
          "state",
          [](const Self& self) { return keywords_of(self.simulation.state(), self.has_one_field); },
          "The keywords, but for `force` and `dt`, of a simulation that goes on from here.")
      .def("diagnostics", [](const Self& self) { return self.simulation.diagnostics(); })
      .def("holdings", [](const Self& self) { return self.simulation.holdings(); });

  m.def(
      "plummer_sphere",
      [](Index count, std::uint64_t seed, std::optional<DType> dtype) {
        return keywords_of(plummer_sphere(count, seed, dtype.value_or(DType::float64)));
      },
      "count"_a, "seed"_a = 0, "dtype"_a = nb::none(),
      "The keywords of a `Simulation` of a star cluster in equilibrium.");
  m.def(
      "fcc_melt",
      [](Index cells, std::uint64_t seed, std::optional<DType> dtype) {
        return keywords_of(fcc_melt(cells, seed, dtype.value_or(DType::float64)));
      },
      "cells"_a, "seed"_a = 0, "dtype"_a = nb::none(),
      "The keywords of a `Simulation` of 4 * cells**3 atoms on a hot lattice.");
  m.def(
      "dam_break",
      [](Index across, int dimensions, std::optional<DType> dtype) {
        return keywords_of(dam_break(across, dimensions, dtype.value_or(DType::float64)));
      },
      "across"_a, "dimensions"_a = 2, "dtype"_a = nb::none(),
      "The keywords of a `Simulation` of a column of water, 1 m wide and 2 m high, in a tank.");
}

void bind_domain(nb::module_& m) {
  nb::class_<Domain>(m, "Domain",
                     "Particles and their fields, divided in space for your own kernels.\n\n"
                     "A kernel gets the positions, the fields, the number of their rows with the "
                     "ghosts, and the call's numbers.")
      .def(
          "__init__",
          [](Domain* self, nb::handle kernel, const Array& position, nb::handle fields, Real reach,
             nb::handle box) {
            new (self)
                Domain(kernel_in(kernel), position, to_fields(fields), reach, to_numbers(box));
          },
          "kernel"_a, "position"_a, "fields"_a = nb::none(), nb::kw_only(), "reach"_a,
          "box"_a = nb::none())
      .def(
          "run",
          [](Domain& self, nb::handle kernel, const nb::args& objects) {
            std::vector<Scalar> numbers;
            for (const nb::handle object : objects) numbers.push_back(to_kernel_number(object));
            calling(kernel, [&] { self.run(kernel_in(kernel), numbers); });
          },
          "kernel"_a, "numbers"_a)
      .def("refresh", &Domain::refresh, "Brings the ghosts' values up to date.")
      .def("redistribute", &Domain::redistribute, "Migrates the particles, and picks ghosts anew.")
      .def_prop_ro("position",
                   [](const Domain& self) { return Handle{read_only(self.position())}; })
      .def(
          "field", [](const Domain& self, Index i) { return Handle{self.field(i)}; }, "i"_a)
      .def("holdings", &Domain::holdings);
}

}  // namespace

void bind_particles(Module& m) {
  nb::module_ particles =
      m.def_submodule("particles", "Gravity, molecules and fluids, on all devices at once.");
  for (const auto bind : {bind_interactions, bind_forces, bind_simulation, bind_domain})
    bind(particles);
}

}  // namespace abreast::python
