#pragma once

#include "particles/inputs.h"
#include "particles/kernels/leapfrog.h"
#include "particles/transfer.h"

namespace abreast::detail {

/// Particles on their devices, with a force between them.
class System {
 public:
  struct Member {
    Shard shard;
    std::unique_ptr<Force> force;
    Block rates;  ///< the first plane of results, at the present positions
  };
  using Totals = kernels::AddUp<double>::Sum;

  /// Checks all that it is given. The particles reach the devices in the first `run`.
  System(std::string_view name, const particles::State& state,
         const particles::Interaction& interaction, bool moves);

  const Setting& setting() const { return inputs_.setting(); }
  const Recipe& recipe() const { return recipe_; }
  /// False for a user's law that gives none.
  bool has_energy() const { return has_energy_; }
  std::vector<particles::Holding> holdings() const;

  /// Runs a job for all members at once. The caller must be `Waiting`.
  void run(std::string_view name, FunctionRef<void(Worker&, Member&)> job);

  /// A new array for an `Unloader`, with a number or a vector for each particle.
  View new_numbers() const;
  View new_vectors() const;

  /// Throws if there is a fault. `when` may say at which step.
  void raise(const kernels::Fault& fault, std::string_view when = {}) const;

 private:
  /// The arrays for the lanes of one column.
  using Lanes = std::vector<View>;

  void take_arrays(const particles::State& state, const particles::Interaction& interaction);
  Recipe choose_recipe(const particles::State& state, const particles::Interaction& interaction);
  void load(Worker& worker, Shard& shard) const;

  Inputs inputs_;
  bool has_energy_ = true;
  Recipe recipe_;
  Workforce workforce_;
  std::array<Lanes, force_columns> arrays_;  ///< until they are loaded
  std::vector<Member> members_;
};

}  // namespace abreast::detail
