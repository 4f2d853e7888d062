#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "abreast/array.h"
#include "abreast/custom_kernel.h"

namespace abreast::detail {
class Motion;
class Territory;
}  // namespace abreast::detail

// See docs/particles.md. Positions have the shape (n, 2) or (n, 3). They are computed in float32 if
// they are float32, and else in float64. All calls have finished their work when they return.
namespace abreast::particles {

/// The periods of space, from 0: none, one for all axes, or one for each. An infinite one leaves
/// its axis open.
using Box = std::vector<double>;

enum class Method : std::uint8_t { automatic, all_pairs, tree };

struct Gravity {
  double softening = 0;  ///< Plummer's length
  Method method = Method::automatic;
  double tolerance = 1e-3;  ///< of the tree: the relative L2 error of the accelerations
  double constant = 1;      ///< G
};

struct LennardJones {
  double cutoff = 2.5;
  double epsilon = 1;
  double sigma = 1;
  bool shifted = false;  ///< whether a pair's energy is 0 at the cutoff
};

/// Weakly compressible SPH. Particles interact within two smoothing lengths.
struct Fluid {
  double smoothing_length = 0;
  double sound_speed = 0;  ///< ten times the fastest flow keeps the density within 1%
  double rest_density = 1000;
  double viscosity = 0.02;           ///< Monaghan's alpha
  double diffusion = 0.1;            ///< of the density
  std::vector<double> gravity = {};  ///< an acceleration for each axis, or none
};

/// What one particle does to another.
struct PairTerms {
  Operand force;  ///< along the line between them. A positive one repels
  std::optional<Operand> energy = std::nullopt;
};

/// Gets a pair's distance, and the fields of the particle that feels the force and of the other
/// one. It is called once, with arrays that have no values.
using PairLaw = std::function<PairTerms(const Array& r, const std::vector<Array>& own,
                                        const std::vector<Array>& other)>;

struct Pairwise {
  static constexpr std::size_t most_fields = 4;

  PairLaw law;
  double cutoff = std::numeric_limits<double>::infinity();
};

struct Attraction {
  Array acceleration;
  std::optional<Array> potential;  ///< at each particle, for a unit of mass
};

Attraction gravity(const Array& position, const Operand& mass, const Gravity& options = {},
                   bool with_potential = false);

struct Forces {
  Array force;
  double energy = 0;  ///< NaN for a law that gives none
  double virial = 0;  ///< the sum of r . f over the pairs
};

Forces lennard_jones(const Array& position, const Box& box = {}, const LennardJones& options = {});
/// Each field has a number for each particle.
Forces pairwise(const Pairwise& interaction, const Array& position, const Box& box = {},
                const std::vector<Array>& fields = {});

using Interaction = std::variant<Gravity, LennardJones, Fluid, Pairwise>;

/// Each array has a row for each particle.
struct State {
  Array position;
  std::optional<Array> velocity = std::nullopt;  ///< 0 if there is none
  Operand mass = 1;
  std::optional<Array> id = std::nullopt;       ///< integers, by which messages name particles
  std::optional<Array> density = std::nullopt;  ///< of a fluid; its rest density if there is none
  std::optional<Array> wall = std::nullopt;     ///< true for a fluid's particles that never move
  std::vector<Array> fields = {};               ///< of a pair law
  Box box = {};
  double time = 0;
  Index step = 0;
};

struct Diagnostics {
  double kinetic = 0;
  double potential = 0;
  double virial = 0;
  std::vector<double> momentum;

  double energy() const { return kinetic + potential; }
};

/// What one device holds.
struct Holding {
  std::string device;
  Index particles = 0;
  Index ghosts = 0;  ///< copies of other devices' particles, and periodic images
};

/// Particles that move by leapfrog steps, and stay on the devices of the list that it was made
/// under.
class Simulation {
 public:
  Simulation(const State& start, const Interaction& interaction);

  /// A fluid takes shorter steps where it must, and needs no `dt`.
  void advance(Index steps, std::optional<double> dt = std::nullopt);
  /// The same, with a last step that ends at `time`, unless `most_steps` end before.
  void advance_to(double time, std::optional<double> dt = std::nullopt,
                  Index most_steps = std::numeric_limits<Index>::max());

  double time() const;
  Index step() const;
  // Copies, in the order of the start.
  Array position() const;
  Array velocity() const;
  /// A simulation that starts from it goes on from here. It has a velocity, its mass is an array,
  /// and for a fluid it has a density.
  State state() const;

  Diagnostics diagnostics() const;
  std::vector<Holding> holdings() const;

 private:
  std::shared_ptr<detail::Motion> motion_;
};

/// Particles with fields of your own, divided in space among devices, for kernels of your own.
///
/// On each device a kernel gets the positions as rows of four numbers, each field, the int64 number
/// of their rows, and then the call's numbers. The first rows are the device's own particles, over
/// which it runs. The others are ghosts: copies of all that lie within `reach` of those.
class Domain {
 public:
  /// It takes only devices that `kernel` has code for.
  Domain(const CustomKernel& kernel, const Array& position, const std::vector<Array>& fields,
         double reach, const Box& box = {});

  /// A number has the type of `Scalar::dtype`.
  void run(const CustomKernel& kernel, const std::vector<Scalar>& numbers = {});
  /// Brings the ghosts' values up to date. No row changes its place.
  void refresh();
  /// Follows moves of the particles: balances the division, migrates them, and picks ghosts anew.
  void redistribute();

  // Copies, in the order of the start.
  Array position() const;
  Array field(Index i) const;

  std::vector<Holding> holdings() const;

 private:
  std::shared_ptr<detail::Territory> territory_;
};

/// A standard problem.
struct Start {
  State state;
  Interaction interaction;
  std::optional<double> dt;  ///< that suits it
};

/// A Plummer sphere in equilibrium, with G, the mass and -4 times the energy all 1.
Start plummer_sphere(Index count, std::uint64_t seed = 0, DType dtype = DType::float64);
/// Lennard-Jones atoms on `cells`^3 cells of an fcc lattice, at density 0.8442 and
/// temperature 1.44.
Start fcc_melt(Index cells, std::uint64_t seed = 0, DType dtype = DType::float64);
/// A column of water 1 m wide and 2 m high, with `across` particles over its width, in a tank.
Start dam_break(Index across, int dimensions = 2, DType dtype = DType::float64);

}  // namespace abreast::particles
