#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "abreast/particles.h"
#include "request.h"

namespace abreast::cli {

/// What a simulation does not need, but its results keep.
struct Labels {
  std::optional<Array> type;         ///< integers
  std::vector<std::string> species;  ///< for each particle, or none
  std::vector<Index> groups;         ///< the sizes of Gadget's PartType0, 1 and so on, or none
  std::vector<double> origin;        ///< the lower corner of the box, or none for 0
};

struct Input {
  particles::State state;
  Labels labels = {};
  bool has_mass = false;
  std::string usual_force = "gravity";
  std::vector<std::string> notes = {};  ///< on what the file holds that is not used
};

// Each gives the particles as the file has them: not shifted to the origin, nor converted.

/// `columns` name those of the file in order, in place of its header.
Input read_table(const std::filesystem::path& path, const std::vector<std::string>& columns);
Input read_npy(const std::filesystem::path& path, const std::vector<std::string>& columns);
Input read_gadget(const std::filesystem::path& path);
/// `mass` serves a file that has momenta, but no masses.
Input read_xyz(const std::filesystem::path& path, std::optional<double> mass);
Input read_lammps(const std::filesystem::path& path);

/// By the format that was asked for, or else by the name of the file.
Input read_input(const ParticlesRequest& request);

/// The start that "plummer:1000" and the like name, unless there is such a file.
std::optional<particles::Start> built_in_start(const ParticlesRequest& request);

inline Index count_of(const particles::State& state) { return state.position.shape()[0]; }
inline Index dimensions_of(const particles::State& state) { return state.position.shape()[1]; }

}  // namespace abreast::cli
