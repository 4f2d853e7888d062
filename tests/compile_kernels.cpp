// Compiles every kernel that ABREAST_DUMP_KERNELS wrote into a folder. NVRTC needs no GPU.
//
// Usage: compile_kernels FOLDER ARCHITECTURE

#include <fmt/format.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "abreast/error.h"
#include "devices/cuda/compiler.h"
#include "devices/opening.h"
#include "support/file.h"

int main(int argc, char** argv) try {
  using namespace abreast::detail;  // NOLINT(google-build-using-namespace)
  if (argc != 3) return 2;
  const std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(argv[1]), {});
  const int architecture = std::stoi(argv[2]);
  std::atomic<int> failures = 0;
  default_cpu().for_each(std::ssize(paths), [&](abreast::Index i) {
    InputFile file(paths[i]);
    try {
      compile_for_gpu(file.read(file.bytes_left()), architecture);
    } catch (const abreast::Error& error) {
      if (++failures <= 3) fmt::print("{}: {}\n", paths[i].string(), error.what());
    }
  });
  fmt::print("{} kernels, of which {} did not compile\n", paths.size(), failures.load());
  return paths.empty() || failures > 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
