#include "particles/motion.h"

#include <cmath>

#include "abreast/creation.h"
#include "support/fail.h"
#include "support/interpreter.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using particles::State;

/// Sound may cross only a part of a smoothing length in one step, and so may a particle from rest.
double stable_dt(const particles::Fluid& fluid, const kernels::FindFastest<double>::Sum& squares) {
  const double h = fluid.smoothing_length;
  const double signal =
      fluid.sound_speed * (1 + fluid.viscosity + 2 * fluid.diffusion) + std::sqrt(squares.speed);
  return std::min(0.35 * h / signal, 0.25 * std::sqrt(h / std::sqrt(squares.acceleration)));
}

State constants_of(const State& start, const Setting& setting) {
  const auto copy_of = [](const Array& x) { return copy(x); };
  const Array mass = empty({setting.particles}, setting.dtype);
  assign(mass, start.mass);
  State constants = {.position = {},
                     .mass = mass,
                     .id = start.id.transform(copy_of),
                     .wall = start.wall.transform(copy_of),
                     .box = start.box};
  for (const Array& field : start.fields) constants.fields.push_back(copy_of(field));
  return constants;
}

}  // namespace

Motion::Motion(const State& start, const particles::Interaction& interaction)
    : system_("Simulation", start, interaction, /*moves=*/true),
      time_(start.time),
      step_(start.step) {
  if (!std::isfinite(time_)) fail(Error::Kind::value, "Simulation: the time is {:g}", time_);
  if (const auto* fluid = std::get_if<particles::Fluid>(&interaction)) fluid_ = *fluid;
  constants_ = constants_of(start, system_.setting());
  const Waiting waiting;
  run("particles: start", [&](Worker& worker, Member& member) {
    member.rates = member.force->evaluate(worker, member.shard, /*measures=*/false);
  });
  finish_step();
}

void Motion::run(std::string_view name, FunctionRef<void(Worker&, Member&)> job) try {
  if (failure_) std::rethrow_exception(failure_);
  system_.run(name, job);
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

void Motion::raise(const kernels::Fault& fault) try {
  if (fault.kind != kernels::Fault::Kind::none)
    system_.raise(fault, fmt::format("after step {}, ", step_));
} catch (...) {
  failure_ = std::current_exception();
  throw;
}

kernels::Advance<double>::Sum Motion::move(const Worker& worker, const Member& member,
                                           double dt) const {
  const Shard& shard = member.shard;
  return worker.over_team(worker.sum<kernels::Advance>(
      shard.count, shard.position(), shard.columns[velocity_column].data, member.rates,
      shard.rows(), unfinished_dt_, dt, member.force->anchors(), system_.recipe().longest_leap,
      fluid_ ? shard.columns[second_column].data.start() : Place(),
      fluid_ ? fluid_->rest_density : 0));
}

double Motion::longest_step(const Worker& worker, const Member& member) const {
  if (!fluid_) return kernels::farthest;
  const Shard& shard = member.shard;
  return stable_dt(*fluid_, worker.over_team(worker.sum<kernels::FindFastest>(
                                shard.count, shard.columns[second_column].data, member.rates)));
}

bool Motion::take_step(double most_dt, double until) {
  const std::scoped_lock lock(mutex_);
  if (time_ >= until) return false;
  // A rest that differs from a step only by rounding counts as one.
  constexpr double rounding = 1e-6;
  kernels::Fault fault;
  double taken = 0;
  run("particles: step", [&](Worker& worker, Member& member) {
    double dt = std::min(most_dt, longest_step(worker, member));
    if (until - time_ < dt * (1 - rounding)) dt = until - time_;
    const auto moved = move(worker, member, dt);
    if (worker.seat() == 0) std::tie(fault, taken) = std::pair(moved.fault, dt);
    if (moved.fault.kind != kernels::Fault::Kind::none) return;
    worker.cost().bytes += 6 * static_cast<double>(member.shard.count * worker.quad_bytes());
    member.rates = {};
    member.force->arrange(worker, member.shard, std::sqrt(moved.strayed_squared));
    member.rates = member.force->evaluate(worker, member.shard, /*measures=*/false);
  });
  raise(fault);
  unfinished_dt_ = taken;
  time_ = until - time_ < taken * (1 + rounding) ? until : time_ + taken;
  ++step_;
  return true;
}

// This also finds forces that are not finite.
void Motion::finish_step() {
  kernels::Fault fault;
  run("particles: kick", [&](Worker& worker, Member& member) {
    const auto moved = move(worker, member, 0);
    if (worker.seat() == 0) fault = moved.fault;
  });
  unfinished_dt_ = 0;
  raise(fault);
}

void Motion::advance(Index steps, std::optional<double> dt, double until) {
  if (steps < 0) fail(Error::Kind::value, "advance: the number of steps is {}", steps);
  if (std::isnan(until)) fail(Error::Kind::value, "advance: the time to go to is NaN");
  if (!dt && !fluid_)
    fail(Error::Kind::value, "advance: give dt; only a fluid picks its own steps");
  if (dt && !(std::isfinite(*dt) && *dt > 0))
    fail(Error::Kind::value, "advance: dt is {:g}, and must be finite and above 0", *dt);
  const Waiting waiting;
  Stopwatch since_check;
  for (Index i = 0; i < steps && take_step(dt.value_or(kernels::farthest), until); ++i) {
    if (since_check.seconds() < 0.1) continue;
    check_for_interrupt();
    since_check = {};
  }
  const std::scoped_lock lock(mutex_);
  if (unfinished_dt_ > 0) finish_step();
}

double Motion::time() const {
  const Waiting waiting;
  const std::scoped_lock lock(mutex_);
  return time_;
}

Index Motion::step() const {
  const Waiting waiting;
  const std::scoped_lock lock(mutex_);
  return step_;
}

std::vector<particles::Holding> Motion::holdings() const {
  const Waiting waiting;
  const std::scoped_lock lock(mutex_);
  return system_.holdings();
}

State Motion::state(bool wants_position, bool wants_velocity) {
  const bool wants_all = wants_position && wants_velocity;
  State state = wants_all ? constants_of(constants_, system_.setting()) : State();
  if (wants_position) state.position = Array(system_.new_vectors());
  if (wants_velocity) state.velocity = Array(system_.new_vectors());
  if (wants_all && fluid_) state.density = Array(system_.new_numbers());

  const Waiting waiting;
  const std::scoped_lock lock(mutex_);
  if (unfinished_dt_ > 0) finish_step();
  state.time = time_;
  state.step = step_;
  if (failure_) std::rethrow_exception(failure_);
  system_.run("particles: read", [&](Worker& worker, Member& member) {
    const Shard& shard = member.shard;
    const Unloader unloader(worker, shard);
    if (wants_position) unloader.unload_positions(system_.setting().periods, state.position.view());
    const Place velocity = shard.columns[velocity_column].data.start();
    const Index bytes = worker.quad_bytes();
    if (state.velocity) unloader.unload(velocity, bytes, 0, state.velocity->view());
    if (state.density) unloader.unload(velocity, bytes, bytes / 4 * 3, state.density->view());
  });
  return state;
}

particles::Diagnostics Motion::diagnostics() {
  const Waiting waiting;
  const std::scoped_lock lock(mutex_);
  if (unfinished_dt_ > 0) finish_step();
  if (failure_) std::rethrow_exception(failure_);
  System::Totals totals;
  system_.run("particles: energy", [&](Worker& worker, Member& member) {
    const Shard& shard = member.shard;
    const Block& velocity = shard.columns[velocity_column].data;
    const Block planes = fluid_ ? worker.allocate_quads(shard.count)
                                : member.force->evaluate(worker, shard, /*measures=*/true);
    const Place energies = planes + (fluid_ ? 0 : shard.count * worker.quad_bytes());
    if (fluid_) {
      std::vector<double> g = fluid_->gravity;
      g.resize(3);
      worker.each<kernels::FindFluidEnergy>(shard.count, energies, shard.position(), velocity,
                                            fluid_->rest_density, fluid_->sound_speed, g[0], g[1],
                                            g[2]);
    }
    const auto sum = worker.over_team(worker.sum<kernels::AddUp>(
        shard.count, shard.position(), velocity, shard.rows(), member.rates, energies));
    if (worker.seat() == 0) totals = sum;
  });
  const double none = std::numeric_limits<double>::quiet_NaN();
  return {totals.kinetic,
          system_.has_energy() ? totals.energy : none,
          fluid_ ? none : totals.virial,
          {totals.momentum, totals.momentum + system_.setting().dimensions}};
}

}  // namespace abreast::detail

namespace abreast::particles {

Simulation::Simulation(const State& start, const Interaction& interaction)
    : motion_(std::make_shared<detail::Motion>(start, interaction)) {}

void Simulation::advance(Index steps, std::optional<double> dt) {
  motion_->advance(steps, dt, std::numeric_limits<double>::infinity());
}

void Simulation::advance_to(double time, std::optional<double> dt, Index most_steps) {
  motion_->advance(most_steps, dt, time);
}

double Simulation::time() const { return motion_->time(); }
Index Simulation::step() const { return motion_->step(); }
Array Simulation::position() const { return motion_->state(true, false).position; }
Array Simulation::velocity() const {
  return motion_->state(false, true).velocity.value_or(Array());
}
State Simulation::state() const { return motion_->state(true, true); }
Diagnostics Simulation::diagnostics() const { return motion_->diagnostics(); }
std::vector<Holding> Simulation::holdings() const { return motion_->holdings(); }

}  // namespace abreast::particles
