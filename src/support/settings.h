#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace abreast::detail {

/// The ABREAST_ environment variables, read once. docs/devices.md describes them.
struct Settings {
  std::string devices;
  bool explain = false;
  bool repeatable = false;
  bool poison = false;
  bool peer_copies = true;
  std::optional<bool> emulate_fp64;     ///< no value leaves it to the card
  std::optional<bool> fuse_transforms;  ///< no value leaves it to how much they are used
  std::string compiler;
  std::filesystem::path cache;         ///< empty if the user has no home
  std::filesystem::path trace;         ///< empty unless asked for
  std::filesystem::path dump_kernels;  ///< empty unless asked for
  double patience = 0;                 ///< the seconds that a rank waits for the others
};

const Settings& settings();

/// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace abreast::detail
