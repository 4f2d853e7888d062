#include "display.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "support/fail.h"

namespace abreast::cli {
namespace {

/// "1:02:03"
std::string clock_time(double seconds) {
  const Index whole = std::llround(std::fmin(seconds, 1e12));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void introduce(std::string_view input, const Problem& problem) {
  constexpr std::size_t width = 98;
  for (const std::string& note : problem.notes) fmt::print("{}\n", note);
  std::string line = fmt::format("{}:", input);
  for (const auto& [name, value] : parameters_of(problem)) {
    if (line.size() + name.size() + value.size() > width)
      fmt::print("{}\n", std::exchange(line, " "));
    line += fmt::format(" {} {},", name, value);
  }
  line.pop_back();
  fmt::print("{}\n\n", line);
}

Readings::Readings(const Problem& problem, const particles::Simulation& simulation)
    : step_(simulation.step()), time_(simulation.time()), values_(simulation.diagnostics()) {
  if (!std::holds_alternative<particles::LennardJones>(problem.interaction)) return;
  const auto axes = static_cast<double>(values_.momentum.size());
  const auto atoms = static_cast<double>(count_of(problem.state));
  // The motion of the whole takes the freedom of one atom.
  thermodynamics_.emplace_back("temperature",
                               2 * values_.kinetic / (axes * std::max(atoms - 1, 1.0)));
  double volume = 1;
  for (const double period : problem.state.box) volume *= period;
  if (!problem.state.box.empty() && std::isfinite(volume))
    thermodynamics_.emplace_back("pressure",
                                 (2 * values_.kinetic + values_.virial) / (axes * volume));
}

double Readings::drift(double first_energy) const {
  return (energy() - first_energy) / (first_energy == 0 ? 1 : std::abs(first_energy));
}

void Readings::require_sound(double first_energy) const {
  const double gain = energy() - first_energy;
  if (gain > std::abs(first_energy) && gain > (values_.kinetic + std::abs(values_.potential)) / 2) {
    detail::fail(Error::Kind::value,
                 "the run has blown up: by step {} its energy has gone from {:g} to {:g}. Take a "
                 "smaller --dt, or under gravity more --softening",
                 step_, first_energy, energy());
  }
}

std::string Readings::table_headings() const {
  std::string text = fmt::format("{:>9} {:>11} {:>14} {:>14} {:>14} {:>9}", "step", "time",
                                 "kinetic", "potential", "energy", "drift");
  for (const auto& [name, value] : thermodynamics_) text += fmt::format(" {:>11}", name);
  return text + '\n';
}

std::string Readings::table_row(double first_energy) const {
  std::string text =
      fmt::format("{:>9} {:>11.6g} {:>14.8g} {:>14.8g} {:>14.8g} {:>9.1e}", step_, time_,
                  values_.kinetic, values_.potential, energy(), drift(first_energy));
  for (const auto& [name, value] : thermodynamics_) text += fmt::format(" {:>11.6g}", value);
  return text + '\n';
}

std::string Readings::log_headings() const {
  std::string text = "step,time,kinetic,potential,energy,drift";
  for (std::size_t axis = 0; axis < values_.momentum.size(); ++axis)
    text += fmt::format(",momentum_{}", "xyz"[axis]);
  for (const auto& [name, value] : thermodynamics_) text += fmt::format(",{}", name);
  return text + '\n';
}

std::string Readings::log_row(double first_energy) const {
  std::string text = fmt::format("{},{},{},{},{},{}", step_, time_, values_.kinetic,
                                 values_.potential, energy(), drift(first_energy));
  for (const double momentum : values_.momentum) text += fmt::format(",{}", momentum);
  for (const auto& [name, value] : thermodynamics_) text += fmt::format(",{}", value);
  return text + '\n';
}

Progress::Progress(double part_done)
    : is_terminal_(isatty(STDERR_FILENO) == 1), first_part_(part_done) {}

void Progress::show(Index step, double time, double part_done) {
  if (since_shown_.seconds() < (is_terminal_ ? 0.2 : 30) || !(part_done > first_part_)) return;
  const double left = since_start_.seconds() * (1 - part_done) / (part_done - first_part_);
  clear();
  fmt::print(stderr, "{:.0f}%: step {}, time {:.6g}, {} to go{}", std::floor(100 * part_done), step,
             time, clock_time(left), is_terminal_ ? "" : "\n");
  is_shown_ = is_terminal_;
  since_shown_ = {};
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) static_cast<void>(std::fputs("\r\033[K", stderr));
}

}  // namespace abreast::cli
