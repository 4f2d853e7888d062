#include "timetable.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/fail.h"
#include "support/settings.h"

namespace abreast::cli {
namespace {

constexpr Index no_step = std::numeric_limits<Index>::max();
constexpr double no_time = std::numeric_limits<double>::infinity();
constexpr Index usual_steps = 100;
constexpr Index usual_snapshots = 10;
/// Of an interval: so little is only rounding.
constexpr double rounding = 1e-9;

Index next_multiple(Index step, Index interval) {
  return interval == no_step ? no_step : step - step % interval + interval;
}

Timetable::Stop end_of(const ParticlesRequest& request, const Problem& problem) {
  if (request.steps || request.until)
    return {request.steps.value_or(no_step), request.until.value_or(no_time)};
  return {problem.usual_end ? no_step : usual_steps, problem.usual_end.value_or(no_time)};
}

}  // namespace

Timetable::Timetable(const ParticlesRequest& request, const Problem& problem)
    : start_time_(problem.state.time),
      end_(end_of(request, problem)),
      between_snapshots_{request.every.value_or(no_step), request.interval.value_or(no_time)},
      // The clock must not decide where a repeatable run starts afresh.
      between_checkpoints_(
          request.checkpoint_every.value_or(detail::settings().repeatable ? 1000 : no_step)) {
  if (end_.time < start_time_) {
    detail::fail(Error::Kind::value, "--until is {}, and the input is already at time {}",
                 end_.time, start_time_);
  }
  if (!request.every && !request.interval) {
    if (end_.step == no_step) {
      between_snapshots_.time = (end_.time - start_time_) / usual_snapshots;
    } else {
      between_snapshots_.step = std::max<Index>(end_.step / usual_snapshots, 1);
    }
  }
  // Leapfrog keeps the energy only with equal steps, so none is cut short for a snapshot.
  if (problem.dt && !std::holds_alternative<particles::Fluid>(problem.interaction) &&
      between_snapshots_.time != no_time) {
    const double steps = std::clamp(between_snapshots_.time / *problem.dt, 1.0, 0x1p62);
    between_snapshots_ = {std::llround(steps), no_time};
  }
}

Timetable::Stop Timetable::next_snapshot(Index step, double time) const {
  Stop next = {std::min(next_multiple(step, between_snapshots_.step), end_.step), end_.time};
  if (const double interval = between_snapshots_.time; interval != no_time) {
    const double passed = std::floor((time - start_time_) / interval + rounding);
    const double planned = start_time_ + (passed + 1) * interval;
    if (planned > time && planned < end_.time - rounding * interval) next.time = planned;
  }
  return next;
}

Index Timetable::next_checkpoint(Index step) const {
  return next_multiple(step, between_checkpoints_);
}

double Timetable::part_done(Index step, double time) const {
  return std::fmax(static_cast<double>(step) / static_cast<double>(end_.step),
                   (time - start_time_) / (end_.time - start_time_));
}

}  // namespace abreast::cli
