#pragma once

#include <cstdint>
#include <string>

// NVRTC behind the disk cache. It needs the toolkit, but no GPU or driver.
namespace abreast::detail {

/// The lowest compute capability that this NVRTC compiles for: 75 stands for 7.5.
int oldest_architecture();

/// The user's code has its products and sums contracted, as nvcc does. Ours has to ask for that.
enum class Author : std::uint8_t { abreast, user };

/// Code that the driver can load. `source` may include the headers under kernels/.
std::string compile_for_gpu(const std::string& source, int architecture,
                            Author author = Author::abreast);

}  // namespace abreast::detail
