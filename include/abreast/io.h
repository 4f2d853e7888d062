#pragma once

#include <filesystem>

#include "abreast/array.h"

namespace abreast {

/// Reads a .npy file of either byte order, and keeps its memory order.
Array load(const std::filesystem::path& path);

/// Writes a .npy file whole or not at all: after an error, a file already there is as it was.
void save(const std::filesystem::path& path, const Array& x);

/// Throws what `save` would throw about the path itself, so that long work is not done in vain.
void check_can_save(const std::filesystem::path& path);

}  // namespace abreast
