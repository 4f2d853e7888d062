#pragma once

#include "particles/program.h"

namespace abreast::detail {

/// Runs a law that is not compiled. It is the `helper` of the loops for such laws.
struct LawInterpreter {
  /// The inputs are the distance, and each particle's four fields. The outputs are the force and
  /// the energy. Each has so many lanes.
  virtual void run(const void* const* inputs, void* const* outputs, Index lanes) const = 0;

 protected:
  ~LawInterpreter() = default;
};

/// The traversals of cpu/traversals.h, for one instruction set and precision. Of two loops, the
/// second also measures.
struct ParticleLoops {
  ItemLoop cells;
  ItemLoop gravity_of_all[2];
  ItemLoop gravity_of_tree[2];
  ItemLoop lennard_jones[2];
  ItemLoop fluid;
  ItemLoop interpreted_all[2];
  ItemLoop interpreted_lists[2];
};

// loops.cpp is built once for each of these, which have float32 and then float64.
extern const ParticleLoops baseline_particles[2];
#ifdef __x86_64__
extern const ParticleLoops avx2_particles[2];
extern const ParticleLoops avx512_particles[2];
#endif

const ParticleLoops& particle_loops(DType dtype);

}  // namespace abreast::detail
