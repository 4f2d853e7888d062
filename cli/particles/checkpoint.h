#pragma once

#include <filesystem>
#include <string>

#include "abreast/particles.h"

// docs/particles-command.md gives the format.
namespace abreast::cli {

struct Checkpoint {
  particles::State state;  ///< with a velocity, and an array of masses
  double first_energy = 0;
};

/// Whole or not at all. `run` is the description of the run.
void write_checkpoint(const std::filesystem::path& path, const std::string& run,
                      const Checkpoint& checkpoint);

/// What never changes, such as identifiers and walls, comes from `start`.
Checkpoint read_checkpoint(const std::filesystem::path& path, const std::string& run,
                           const particles::State& start);

}  // namespace abreast::cli
