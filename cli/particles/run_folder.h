#pragma once

#include <dirent.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "checkpoint.h"
#include "problem.h"

namespace abreast::cli {

/// The folder of one run, which no other job uses for as long as this lives.
class RunFolder {
 public:
  /// Makes the folder if need be, and refuses one that holds a different run.
  RunFolder(std::filesystem::path path, const Problem& problem);

  std::optional<Checkpoint> last_checkpoint(const particles::State& start) const;
  /// Marks the folder as this run's. Its log keeps the rows up to `step`, or is made with
  /// `headings`.
  void begin(std::optional<Index> step, std::string_view headings) const;

  std::filesystem::path snapshot_path(Index step, std::string_view ending) const;
  void log(std::string_view row) const;
  void save(const Checkpoint& checkpoint) const;

 private:
  struct CloseFolder {
    void operator()(DIR* folder) const { closedir(folder); }
  };

  void take_over();
  void lock();
  void check_same_run() const;
  void check_no_results() const;

  std::filesystem::path path_;
  std::string description_;
  std::unique_ptr<DIR, CloseFolder> lock_;
};

}  // namespace abreast::cli
