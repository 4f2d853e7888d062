// The forces at given positions.

#include <limits>

#include "particles/system.h"
#include "support/interpreter.h"

namespace abreast::particles {
namespace {

using detail::System;

struct Evaluation {
  Array vectors;
  std::optional<Array> fourths;
  System::Totals totals;
};

Evaluation evaluate(System& system, bool measures, bool wants_fourths) {
  const detail::Waiting waiting;
  Evaluation result = {Array(system.new_vectors()), std::nullopt, {}};
  if (wants_fourths) result.fourths = Array(system.new_numbers());
  system.run(system.setting().name, [&](detail::Worker& worker, System::Member& member) {
    const detail::Shard& shard = member.shard;
    const Index quad_bytes = worker.quad_bytes();
    const detail::Block planes = member.force->evaluate(worker, shard, measures);
    member.force = nullptr;
    const detail::Unloader unloader(worker, shard);
    unloader.unload(planes.start(), quad_bytes, 0, result.vectors.view());
    if (wants_fourths)
      unloader.unload(planes.start(), quad_bytes, quad_bytes / 4 * 3, result.fourths->view());
    const System::Totals totals = worker.over_team(
        worker.sum<kernels::AddUp>(shard.count, shard.position(), nullptr, shard.rows(), planes,
                                   measures ? planes + shard.count * quad_bytes : detail::Place()));
    if (worker.seat() == 0) result.totals = totals;
  });
  system.raise(result.totals.fault);
  return result;
}

Forces forces_in(System system) {
  Evaluation result = evaluate(system, /*measures=*/true, /*wants_fourths=*/false);
  const double none = std::numeric_limits<double>::quiet_NaN();
  return {std::move(result.vectors), system.has_energy() ? result.totals.energy : none,
          result.totals.virial};
}

}  // namespace

Attraction gravity(const Array& position, const Operand& mass, const Gravity& options,
                   bool with_potential) {
  System system("gravity", {.position = position, .mass = mass}, options, /*moves=*/false);
  Evaluation result = evaluate(system, with_potential, with_potential);
  return {std::move(result.vectors), std::move(result.fourths)};
}

Forces lennard_jones(const Array& position, const Box& box, const LennardJones& options) {
  return forces_in({"lennard_jones", {.position = position, .box = box}, options, /*moves=*/false});
}

Forces pairwise(const Pairwise& interaction, const Array& position, const Box& box,
                const std::vector<Array>& fields) {
  return forces_in({"pairwise",
                    {.position = position, .fields = fields, .box = box},
                    interaction,
                    /*moves=*/false});
}

}  // namespace abreast::particles
