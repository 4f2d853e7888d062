#pragma once

#include <string>
#include <string_view>

#include "problem.h"
#include "support/units.h"

// What a run shows while it goes on.
namespace abreast::cli {

void introduce(std::string_view input, const Problem& problem);

/// The conserved quantities at one step, for the terminal and for the log.
class Readings {
 public:
  Readings(const Problem& problem, const particles::Simulation& simulation);

  double energy() const { return values_.energy(); }

  std::string table_headings() const;
  std::string table_row(double first_energy) const;
  std::string log_headings() const;
  std::string log_row(double first_energy) const;

  /// Throws if most of the energy has come from nowhere.
  void require_sound(double first_energy) const;

 private:
  double drift(double first_energy) const;

  Index step_;
  double time_;
  particles::Diagnostics values_;
  std::vector<std::pair<std::string_view, double>> thermodynamics_;
};

/// A line on standard error: on a terminal it is kept up to date, and else it is seldom repeated.
class Progress {
 public:
  explicit Progress(double part_done);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(Index step, double time, double part_done);
  /// Makes room for other output.
  void clear();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  double first_part_;
  detail::Stopwatch since_start_;
  detail::Stopwatch since_shown_;
};

}  // namespace abreast::cli
