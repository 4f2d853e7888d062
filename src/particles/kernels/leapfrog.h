#pragma once

#include "particles/kernels/quad.h"

namespace abreast::kernels {

/// The first particle, in the user's order, with which something is wrong.
struct Fault {
  enum class Kind : uint8 { none, force, leap, density };

  Kind kind = Kind::none;
  int64 row = 0;
  double value = 0;

  void add(const Fault& other) {
    if (other.kind != Kind::none && (kind == Kind::none || other.row < row)) *this = other;
  }
};

template <class T>
bool is_finite(const Quad<T>& q) {
  return q.x * 0 + q.y * 0 + q.z * 0 == 0;
}

/// The half kick that ends the last step, the one that begins the next, and the drift.
template <class T>
struct Advance {
  struct Sum {
    Fault fault;
    double strayed_squared = 0;  ///< the most, from the anchors

    void add(const Sum& other) {
      fault.add(other.fault);
      strayed_squared = greater(strayed_squared, other.strayed_squared);
    }
  };

  Quad<T>* position;
  Quad<T>* velocity;
  const Quad<T>* rates;
  const int64* rows;
  T last_dt;
  T dt;
  const Quad<T>* anchors;  ///< or null
  T longest_leap;
  /// Null but for a fluid, whose forces need the velocity and the density at the end of the step.
  Quad<T>* foreseen;
  T rest_density;

  Quad<T> kicked(Quad<T> v, const Quad<T>& rate, T time, bool is_wall) const {
    for (int k = 0; k < 3; ++k) v[k] += time * rate[k];
    if (foreseen != nullptr) v.w += time * rate.w;
    // A wall that could pull would hold on to the fluid.
    if (is_wall) v.w = greater(v.w, rest_density);
    return v;
  }

  void operator()(int64 i, Sum& sum) const {
    Quad<T> p = position[i];
    const Quad<T> rate = rates[i];
    const bool is_wall = p.w < 0;
    const Quad<T> v =
        kicked(kicked(velocity[i], rate, last_dt / 2, is_wall), rate, dt / 2, is_wall);
    for (int k = 0; k < 3; ++k) p[k] += dt * v[k];
    const T leap_squared = dt * dt * dot(v, v);
    if (!is_finite(p)) return sum.fault.add({Fault::Kind::force, rows[i]});
    if (leap_squared > longest_leap * longest_leap)
      return sum.fault.add({Fault::Kind::leap, rows[i], math::sqrt(leap_squared)});
    if (foreseen != nullptr) {
      if (!(v.w > 0 && v.w < 3 * rest_density))
        return sum.fault.add({Fault::Kind::density, rows[i], v.w});
      if (dt > 0) foreseen[i] = kicked(v, rate, dt / 2, is_wall);
    }
    position[i] = p;
    velocity[i] = v;
    if (anchors != nullptr) {
      const Quad<T> d = separation(anchors[i], p);
      sum.strayed_squared = greater<double>(sum.strayed_squared, dot(d, d));
    }
  }
};

/// Finds the largest squares of the speed and of the acceleration.
template <class T>
struct FindFastest {
  struct Sum {
    double speed = 0;
    double acceleration = 0;

    void add(const Sum& other) {
      speed = greater(speed, other.speed);
      acceleration = greater(acceleration, other.acceleration);
    }
  };

  const Quad<T>* velocity;
  const Quad<T>* rates;

  void operator()(int64 i, Sum& sum) const {
    sum.add({dot(velocity[i], velocity[i]), dot(rates[i], rates[i])});
  }
};

/// A fluid's energy of height and of compression, as the second plane of a law's results.
template <class T>
struct FindFluidEnergy {
  Quad<T>* energies;
  const Quad<T>* position;
  const Quad<T>* velocity;
  double rest_density;
  double sound_speed;
  double gravity_x, gravity_y, gravity_z;

  void operator()(int64 i) const {
    const Quad<T> p = position[i];
    const double x = velocity[i].w / rest_density;
    const double cube = x * x * x;
    const double elastic = sound_speed * sound_speed / 7 * ((cube * cube - 1) / 6 + 1 / x - 1);
    const double height = -(gravity_x * p.x + gravity_y * p.y + gravity_z * p.z);
    energies[i] = {T(p.w > 0 ? p.w * (elastic + height) : -p.w * elastic), 0, 0, 0};
  }
};

template <class T>
struct AddUp {
  struct Sum {
    Fault fault;
    double kinetic = 0;
    double energy = 0;
    double virial = 0;
    double momentum[3] = {};

    void add(const Sum& other) {
      fault.add(other.fault);
      kinetic += other.kinetic;
      energy += other.energy;
      virial += other.virial;
      for (int k = 0; k < 3; ++k) momentum[k] += other.momentum[k];
    }
  };

  const Quad<T>* position;
  const Quad<T>* velocity;  ///< or null
  const int64* rows;
  const Quad<T>* rates;
  const Quad<T>* energies;  ///< or null

  void operator()(int64 i, Sum& sum) const {
    if (!is_finite(rates[i])) sum.fault.add({Fault::Kind::force, rows[i]});
    if (energies != nullptr) {
      sum.energy += energies[i].x;
      sum.virial += energies[i].y;
    }
    if (velocity == nullptr) return;
    const double mass = position[i].w;
    const Quad<T> v = velocity[i];
    for (int k = 0; k < 3; ++k) {
      sum.kinetic += mass * v[k] * v[k] / 2;
      sum.momentum[k] += mass * v[k];
    }
  }
};

}  // namespace abreast::kernels
