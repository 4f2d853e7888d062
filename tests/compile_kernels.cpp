// Compiles every kernel that ABREAST_DUMP_KERNELS wrote into a folder. NVRTC needs no GPU.
//
// Usage: compile_kernels FOLDER ARCHITECTURE [--novel]
//
// With --novel it leaves out a formula whose lines have all come before, but for their numbering.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <filesystem>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "abreast/error.h"
#include "devices/cuda/compiler.h"
#include "devices/opening.h"
#include "support/file.h"

namespace {

using namespace abreast::detail;  // NOLINT(google-build-using-namespace)

std::string text_of(const std::filesystem::path& path) {
  InputFile file(path);
  return file.read(file.bytes_left());
}

bool has_new_line(const std::string& source, std::set<std::string>& seen) {
  if (!source.contains("struct Formula")) return true;
  bool is_new = false;
  for (const auto line : std::views::split(source, '\n')) {
    // The digits of a type's name stay.
    std::string shape;
    for (const char c : line) {
      const bool names_type =
          shape.ends_with("int") || shape.ends_with("float") || shape.ends_with("complex");
      if (std::isdigit(c) == 0 || names_type) shape += c;
    }
    const bool only_lists_values = shape.contains("return {") || shape.contains("struct Results");
    is_new |= !only_lists_values && seen.insert(shape).second;
  }
  return is_new;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3 && (argc != 4 || argv[3] != std::string_view("--novel"))) return 2;
  std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(argv[1]), {});
  std::ranges::sort(paths);
  std::set<std::string> seen;
  if (argc == 4)
    std::erase_if(paths, [&](const auto& path) { return !has_new_line(text_of(path), seen); });
  const int architecture = std::stoi(argv[2]);
  std::atomic<int> failures = 0;
  default_cpu().for_each(std::ssize(paths), [&](abreast::Index i) {
    try {
      compile_for_gpu(text_of(paths[i]), architecture);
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
