#pragma once

#include <optional>

#include "problem.h"

namespace abreast::cli {

/// When a run ends, and where it stops on the way. That depends on nothing but the step and the
/// time, so a resumed run stops where the whole one would.
class Timetable {
 public:
  /// A step or a time, whichever comes first.
  struct Stop {
    Index step;
    double time;

    bool is_reached(const particles::Simulation& simulation) const {
      return simulation.step() >= step || simulation.time() >= time;
    }
  };

  Timetable(const ParticlesRequest& request, const Problem& problem);

  const Stop& end() const { return end_; }
  /// The end is one too.
  Stop next_snapshot(Index step, double time) const;
  /// Between snapshots, which have one each.
  Index next_checkpoint(Index step) const;
  /// From 0 to 1.
  double part_done(Index step, double time) const;

 private:
  double start_time_;
  Stop end_;
  Stop between_snapshots_;
  Index between_checkpoints_;
};

}  // namespace abreast::cli
