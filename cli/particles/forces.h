#pragma once

#include <string_view>

#include "problem.h"

// The forces and their parameters, by the names of the command line.
namespace abreast::cli {

particles::Interaction interaction_named(std::string_view name);
std::string_view name_of(const particles::Interaction& interaction);

/// Refuses the options of other forces, which would have no effect.
void apply_options(const ParticlesRequest& request, Index dimensions,
                   particles::Interaction& interaction);
Parameters options_of(const particles::Interaction& interaction);

}  // namespace abreast::cli
