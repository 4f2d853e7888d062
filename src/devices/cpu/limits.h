#pragma once

#include <filesystem>

#include "abreast/shape.h"

namespace abreast::detail {

/// What this process may use of the machine.
struct HostLimits {
  int threads = 1;
  Index memory = 0;
};

/// By the affinity mask, the installed memory, the process's control groups and the other ranks
/// here.
const HostLimits& host_limits();

/// How much more memory the process could fill right now. Linux grants more, and then kills it.
Index host_memory_left();

/// Whether an allocation of this size would succeed now, and could be filled.
bool host_has_room(Index bytes);

/// Lowers `limits` to those of the control groups, version 1 or 2, that the file system at `root`
/// shows for this process.
HostLimits within_cgroups(HostLimits limits, const std::filesystem::path& root);

}  // namespace abreast::detail
