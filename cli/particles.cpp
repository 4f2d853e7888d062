#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "abreast/creation.h"
#include "abreast/explain.h"
#include "abreast/runtime.h"
#include "abreast/views.h"
#include "commands.h"
#include "devices/ranks.h"
#include "job.h"
#include "particles/display.h"
#include "particles/picture.h"
#include "particles/run_folder.h"
#include "particles/snapshot.h"
#include "particles/timetable.h"
#include "support/settings.h"

namespace abreast::cli {
namespace {

using detail::Stopwatch;
using particles::Simulation;

/// Moves a problem through its timetable, and shows and saves what becomes of it.
class Run {
 public:
  Run(const ParticlesRequest& request, Problem problem)
      : problem_(std::move(problem)), timetable_(request, problem_), formats_(request.write) {
    if (!request.output.empty()) folder_ = std::make_unique<RunFolder>(request.output, problem_);
    if (formats_.empty()) {
      formats_ = {"hdf5", "png"};
      if (std::holds_alternative<particles::LennardJones>(problem_.interaction))
        formats_.emplace_back("xyz");
    }
    const auto checkpoint = folder_ ? folder_->last_checkpoint(problem_.state) : std::nullopt;
    start_from(checkpoint ? checkpoint->state : problem_.state);
    if (folder_ && std::ranges::contains(formats_, "png")) camera_.emplace(problem_);
    forget_start();

    const Readings readings(problem_, *simulation_);
    first_energy_ = checkpoint ? checkpoint->first_energy : readings.energy();
    first_step_ = step();
    introduce(request.input, problem_);
    if (checkpoint) fmt::print("Resuming from the checkpoint of step {}.\n\n", step());
    fmt::print("{}", readings.table_headings());
    if (folder_)
      folder_->begin(checkpoint ? std::optional(step()) : std::nullopt, readings.log_headings());
    if (checkpoint) {
      show(readings);
    } else {
      take_snapshot(readings);
    }
  }

  void finish() {
    Progress progress(part_done());
    while (!timetable_.end().is_reached(*simulation_)) {
      const Timetable::Stop snapshot = timetable_.next_snapshot(step(), simulation_->time());
      const Index checkpoint = timetable_.next_checkpoint(step());
      advance({std::min(snapshot.step, checkpoint), snapshot.time});
      if (snapshot.is_reached(*simulation_)) {
        const Readings readings(problem_, *simulation_);
        progress.clear();
        readings.require_sound(first_energy_);
        take_snapshot(readings);
      } else if (step() == checkpoint || is_checkpoint_overdue()) {
        save_checkpoint(simulation_->state());
      }
      if (leads()) progress.show(step(), simulation_->time(), part_done());
    }
  }

  void sum_up() const {
    const Index steps = step() - first_step_;
    if (steps == 0) return;
    fmt::print("\nA step took {}",
               detail::format_seconds(stepping_seconds_ / static_cast<double>(steps)));
    if (const auto& ranks = detail::Ranks::of_this_thread())
      fmt::print(" on {} ranks", ranks->size());
    for (const particles::Holding& holding : simulation_->holdings())
      fmt::print("; {}{} has {} particles",
                 detail::Ranks::of_this_thread() ? "the first one's " : "", holding.device,
                 holding.particles);
    fmt::print(".\n");
  }

 private:
  Index step() const { return simulation_->step(); }
  double part_done() const { return timetable_.part_done(step(), simulation_->time()); }

  void start_from(const particles::State& state) {
    simulation_.reset();  // the devices may have no room for two
    simulation_ = std::make_unique<Simulation>(state, problem_.interaction);
  }

  /// Frees the memory of what the simulation has copied. The shape of the positions stays.
  void forget_start() {
    particles::State& start = problem_.state;
    start.position = broadcast_to(zeros({}, start.position.dtype()), start.position.shape());
    start.velocity.reset();
    start.density.reset();
    start.mass = 0;
  }

  /// Towards `stop`, but for no longer than suits the line of progress.
  void advance(const Timetable::Stop& stop) {
    const Index before = step();
    const Index steps = std::min(stop.step - before, stride_);
    const Stopwatch stopwatch;
    if (std::isfinite(stop.time)) {
      simulation_->advance_to(stop.time, problem_.dt, steps);
    } else {
      simulation_->advance(steps, problem_.dt);
    }
    const double seconds = detail::longest_of_ranks(stopwatch.seconds(), "particles");
    stepping_seconds_ += seconds;
    constexpr double aim = 0.25;
    if (seconds < aim / 2 && step() - before == stride_) stride_ *= 2;
    if (seconds > aim * 2) stride_ = std::max<Index>(stride_ / 2, 1);
  }

  /// After a minute, unless checkpoints would then take more than a twentieth of the time.
  bool is_checkpoint_overdue() const {
    const double late = since_checkpoint_.seconds() - std::max(60.0, 20 * checkpoint_seconds_);
    return folder_ && !detail::settings().repeatable &&
           detail::longest_of_ranks(late, "particles") > 0;
  }

  void show(const Readings& readings) const {
    fmt::print("{}", readings.table_row(first_energy_));
    static_cast<void>(std::fflush(stdout));
  }

  /// The checkpoint comes last, so all that it follows is whole.
  void take_snapshot(const Readings& readings) {
    show(readings);
    if (!folder_ && !detail::settings().repeatable) return;
    const particles::State state = simulation_->state();
    if (folder_) {
      for (const std::string& format : formats_) {
        const std::filesystem::path path = folder_->snapshot_path(state.step, format);
        if (format == "hdf5") write_gadget(path, state, problem_);
        if (format == "xyz") write_xyz(path, state, problem_);
        if (format == "png" && camera_) camera_->write(path, state);
      }
      folder_->log(readings.log_row(first_energy_));
    }
    save_checkpoint(state);
  }

  void save_checkpoint(const particles::State& state) {
    const Stopwatch stopwatch;
    if (folder_) folder_->save({state, first_energy_});
    checkpoint_seconds_ = stopwatch.seconds();
    since_checkpoint_ = {};
    // A run that is resumed here has only this state to go on from, and must get the same bits.
    if (detail::settings().repeatable && !timetable_.end().is_reached(*simulation_))
      start_from(state);
  }

  Problem problem_;
  Timetable timetable_;
  std::vector<std::string> formats_;
  std::unique_ptr<RunFolder> folder_;
  std::optional<Camera> camera_;
  std::unique_ptr<Simulation> simulation_;
  double first_energy_ = 0;
  Index first_step_ = 0;
  Index stride_ = 1;
  double stepping_seconds_ = 0;
  double checkpoint_seconds_ = 0;
  Stopwatch since_checkpoint_;
};

}  // namespace

void simulate_particles(const ParticlesRequest& request) {
  Run run(request, set_up(request));
  std::optional<Explanation> explanation;
  if (request.explain) explanation.emplace();
  run.finish();
  run.sum_up();
  if (request.output.empty()) fmt::print("For snapshots, pictures and checkpoints, add -o run/\n");
  if (explanation) fmt::print("\n{}", to_string(explanation->report()));
}

}  // namespace abreast::cli
