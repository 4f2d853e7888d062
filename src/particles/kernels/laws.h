#pragma once

#include "particles/kernels/cells.h"

// What particles do to each other.
//
// A law's `add` takes a pair, of which it gets `quads` quads each: the position with the mass, and
// perhaps one more. It adds to `sums` numbers, which `finish` turns into the results. `V` is a
// number on a GPU and a vector of them on the CPU, and each of the two defines its `Lanes`.
namespace abreast::kernels {

template <class V>
struct Lanes;

/// The places of a particle's results, of which each four make a quad.
enum Outcomes : uint8 { acceleration_at = 0, fourth_at = 3, energy_at = 4, virial_at = 5 };

template <class T>
struct LawConstants {
  static constexpr int most = 64;

  T c[most];
  const void* helper;  ///< for a user's law on the CPU
};

template <class V>
void add_along(V* sum, const Quad<V>& d, V factor) {
  sum[0] += factor * d.x;
  sum[1] += factor * d.y;
  sum[2] += factor * d.z;
}

template <int exponent, class V>
V raised(V base) {
  if constexpr (exponent <= 1) {
    return exponent == 1 ? base : 1 - V();
  } else {
    return exponent % 2 == 1 ? raised<exponent / 2>(base * base) * base
                             : raised<exponent / 2>(base * base);
  }
}

template <class Law, class V>
void add_pair(const Law& law, V* sum, const Quad<V>* own, const Quad<V>* other) {
  law.add(sum, separation(*own, *other), own, other);
}

/// What Lennard-Jones and users' laws share.
template <class T, bool measures>
struct CentralLaw : LawConstants<T> {
  static constexpr int sums = measures ? 6 : 3;
  enum : uint8 { cutoff_squared, first_own_constant };

  template <class V, class Mask>
  static void add_terms(V* sum, Mask counts, const Quad<V>& d, V force_over_r, V energy) {
    const V factor = counts ? force_over_r : V();
    add_along(sum, d, factor);
    if constexpr (measures) {
      sum[energy_at] += counts ? energy : V();
      sum[virial_at] += factor * dot(d, d);
    }
  }

  void finish(T* sum, const Quad<T>* own) const {
    const T scale = -1 / own->w;
    for (int k = 0; k < sums; ++k) sum[k] *= k < 3 ? scale : T(0.5);
  }
};

template <class T, bool measures>
struct LennardJonesLaw : CentralLaw<T, measures> {
  static constexpr int quads = 1;
  enum : uint8 { cutoff_squared, sigma_squared, four_epsilon, shift };

  template <class V>
  void add(V* sum, const Quad<V>& d, const Quad<V>* /*own*/, const Quad<V>* /*other*/) const {
    const T* c = this->c;
    const V r2 = dot(d, d);
    const V inverse = Lanes<V>::reciprocal(r2);
    const V s2 = c[sigma_squared] * inverse;
    const V s6 = s2 * s2 * s2;
    const V force = s6 * (12 * c[four_epsilon] * s6 - 6 * c[four_epsilon]);
    this->add_terms(sum, r2 < c[cutoff_squared], d, force * inverse,
                    c[four_epsilon] * s6 * (s6 - 1) - c[shift]);
  }
};

/// A user's law. `Terms::of` gives the force over the distance, and the energy.
template <class T, bool measures, class Terms>
struct UserLaw : CentralLaw<T, measures> {
  static constexpr int quads = Terms::has_fields ? 2 : 1;

  template <class V>
  void add(V* sum, const Quad<V>& d, const Quad<V>* own, const Quad<V>* other) const {
    const V r2 = dot(d, d);
    V force_over_r;
    V energy;
    Terms::of(*this, r2, own[quads - 1], other[quads - 1], force_over_r, energy);
    if constexpr (Terms::has_cutoff) {
      this->add_terms(sum, r2 > 0 && r2 < this->c[this->cutoff_squared], d, force_over_r, energy);
    } else {
      this->add_terms(sum, r2 > 0, d, force_over_r, energy);
    }
  }
};

/// SPH with Wendland's C2 kernel, Tait's equation of state and Monaghan's viscosity. The density
/// diffuses towards its hydrostatic profile, as in Fourtakas et al. (2019).
///
/// The second quad has the velocity and the density, and the fourth result is the density's rate. A
/// wall's mass is negative.
template <class T>
struct FluidLaw : LawConstants<T> {
  static constexpr int quads = 2;
  static constexpr int sums = 4;
  enum : uint8 {
    inverse_support,
    kernel_slope,
    inverse_rest_density,
    stiffness,
    viscosity,
    least_r2,
    diffusion,
    gravity,
  };
  static constexpr int density_slope = gravity + 3;

  template <class V>
  V pressure_over_stiffness(V density) const {
    const V x = density * this->c[inverse_rest_density];
    const V cube = x * x * x;
    return cube * cube * x - 1;
  }

  template <class V>
  void add(V* sum, const Quad<V>& d, const Quad<V>* own, const Quad<V>* other) const {
    const T* c = this->c;
    const V r2 = dot(d, d);
    const V r = r2 * Lanes<V>::rsqrt(r2 + T(0x1p-100));
    const V t = greater(1 - r * c[inverse_support], V());
    const V weight = greater(other[0].w, -other[0].w) * t * t * t;
    const V parting = dot(separation(own[1], other[1]), d);
    const V own_density = own[1].w;
    const V density = other[1].w;
    const V volume = Lanes<V>::reciprocal(density);

    const V pressure = (pressure_over_stiffness(own_density) + pressure_over_stiffness(density)) *
                       (c[stiffness] * Lanes<V>::reciprocal(own_density)) * volume;
    const V friction = c[viscosity] * lesser(parting, V()) *
                       Lanes<V>::reciprocal((own_density + density) * (r2 + c[least_r2]));
    add_along(sum, d, weight * (friction - pressure));

    const V excess = density - own_density - c[density_slope] * d.x - c[density_slope + 1] * d.y -
                     c[density_slope + 2] * d.z;
    const V spreading = lesser(own[0].w, other[0].w) > 0 ? c[diffusion] * excess * volume : V();
    sum[fourth_at] += weight * (spreading - parting);
  }

  void finish(T* sum, const Quad<T>* own) const {
    const T* c = this->c;
    for (int k = 0; k < 3; ++k) sum[k] = own->w > 0 ? c[kernel_slope] * sum[k] + c[gravity + k] : 0;
    sum[fourth_at] *= c[kernel_slope];
  }
};

/// Gravity, in units in which no power of a distance overflows. The fourth result is minus the
/// potential. It leaves out all mass at the very same place, which the fifth adds up.
template <class T, bool measures>
struct GravityLaw : LawConstants<T> {
  static constexpr int quads = 1;
  static constexpr int sums = measures ? 5 : 3;
  enum : uint8 { softening_squared };  // never 0, so that no pair needs a test

  template <class V>
  V softened_square(const Quad<V>& d) const {
    return d.z * d.z + (d.y * d.y + (d.x * d.x + this->c[softening_squared]));
  }

  template <class V>
  void add(V* sum, const Quad<V>& d, const Quad<V>* /*own*/, const Quad<V>* other) const {
    const V square = softened_square(d);
    const V pull = other->w * Lanes<V>::rsqrt_cubed(square);
    add_along(sum, d, pull);
    if constexpr (measures) {
      const auto is_apart = dot(d, d) > 0;
      sum[fourth_at] += is_apart ? pull * square : V();
      sum[fourth_at + 1] += is_apart ? V() : other->w;
    }
  }

  /// Takes the centre of some bodies, and their mass with its second moments: see `TreeNode`.
  template <class V>
  void add_cell(V* sum, const Quad<V>& own, const Quad<T>* cell) const {
    const Quad<T> diagonal = cell[1];
    const Quad<T> mixed = cell[2];
    const Quad<V> d = {cell->x - own.x, cell->y - own.y, cell->z - own.z, V()};
    const V g = Lanes<V>::rsqrt(softened_square(d));
    const V g2 = g * g;
    const Quad<V> n = {d.x * g, d.y * g, d.z * g, V()};
    const Quad<V> turned = {diagonal.x * n.x + mixed.z * n.y + mixed.y * n.z,
                            mixed.z * n.x + diagonal.y * n.y + mixed.x * n.z,
                            mixed.y * n.x + mixed.x * n.y + diagonal.z * n.z, V()};
    const V along = dot(turned, n);
    const V radial = diagonal.w + g2 * (T(2.5) * along - mixed.w);
    sum[0] += g2 * (radial * n.x - g2 * turned.x);
    sum[1] += g2 * (radial * n.y - g2 * turned.y);
    sum[2] += g2 * (radial * n.z - g2 * turned.z);
    if constexpr (measures)
      sum[fourth_at] += g * (diagonal.w + g2 * (T(0.5) * along - T(1. / 3) * mixed.w));
  }

  void finish(T* /*sum*/, const Quad<T>* /*own*/) const {}
};

/// What all traversals of pairs take.
template <class T>
struct Pairs {
  const Quad<T>* own[2];
  const Quad<T>* other[2];
  int64 count;
  Quad<T>* results;  ///< for each four sums, a plane of `count` quads
  LawConstants<T> constants;

  template <class Law>
  Law law() const {
    Law law;
    static_cast<LawConstants<T>&>(law) = constants;
    return law;
  }

  template <class Law>
  void put(const Law& law, int64 i, T* sum, int64 slice = 0, bool adds = false) const {
    constexpr int planes = (Law::sums + 3) / 4;
    law.finish(sum, own[0] + i);
    for (int plane = 0; plane < planes; ++plane) {
      Quad<T>& place = results[(slice * planes + plane) * count + i];
      Quad<T> value = adds ? place : Quad<T>();
      for (int k = 0; k < 4 && 4 * plane + k < Law::sums; ++k) value[k] += sum[4 * plane + k];
      place = value;
    }
  }
};

/// Each tile of own particles meets all others, in slices that have results of their own.
template <class T>
struct EveryPair : Pairs<T> {
  static constexpr int cpu_tile = 64;
  static constexpr int gpu_threads = 128;
  static constexpr int gpu_tile = 4 * gpu_threads;

  int64 other_count;
  int64 slices;
  int64 slice_length;
};

/// For GPUs: each pair is met once, and added to both of its particles. The tiles of all particles
/// form a ring, and each of some meets itself and the half that follows, in slices.
template <class T>
struct MutualPairs : Pairs<T> {
  static constexpr int tile = 512;
  static constexpr int threads = 128;

  int64 first_tile;
  int64 tiles;
  int64 slices;
  int64 slice_length;
};

template <class T>
struct ListedPairs : Pairs<T> {
  NeighbourLists lists;
};

/// Adds later slices to the first.
template <class T>
struct AddSlices {
  T* values;
  int64 length;
  int64 slices;

  void operator()(int64 i) const {
    double sum = 0;
    for (int64 slice = 0; slice < slices; ++slice) sum += values[slice * length + i];
    values[i] = T(sum);
  }
};

}  // namespace abreast::kernels
