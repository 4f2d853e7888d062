#pragma once

#include <mutex>

#include "particles/system.h"

namespace abreast::detail {

/// What a `Simulation` is: kick, drift, forces, kick. A step's last kick is done in one pass with
/// the next step's first.
class Motion {
 public:
  Motion(const particles::State& start, const particles::Interaction& interaction);

  /// Stops at the time `until` if that comes first.
  void advance(Index steps, std::optional<double> dt, double until);

  double time() const;
  Index step() const;
  /// Of the arrays that move, only those asked for are set.
  particles::State state(bool wants_position, bool wants_velocity);
  particles::Diagnostics diagnostics();
  std::vector<particles::Holding> holdings() const;

 private:
  using Member = System::Member;

  /// Holds the lock. A job that throws may leave the particles half moved, so its error stays.
  void run(std::string_view name, FunctionRef<void(Worker&, Member&)> job);
  /// Returns whether it took a step.
  bool take_step(double most_dt, double until);
  kernels::Advance<double>::Sum move(const Worker& worker, const Member& member, double dt) const;
  double longest_step(const Worker& worker, const Member& member) const;
  void finish_step();
  void raise(const kernels::Fault& fault);

  std::optional<particles::Fluid> fluid_;
  particles::State constants_;  ///< the parts of the state that never change

  mutable std::mutex mutex_;  // guards all below
  System system_;
  double time_;
  Index step_;
  double unfinished_dt_ = 0;
  std::exception_ptr failure_;
};

}  // namespace abreast::detail
