#pragma once

#include <filesystem>

#include "problem.h"

// Each writes a state of `problem` in the input's coordinates and order, whole or not at all.
namespace abreast::cli {

void write_gadget(const std::filesystem::path& path, const particles::State& state,
                  const Problem& problem);
void write_xyz(const std::filesystem::path& path, const particles::State& state,
               const Problem& problem);

}  // namespace abreast::cli
