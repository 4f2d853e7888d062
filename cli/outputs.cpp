#include "outputs.h"

#include <filesystem>
#include <set>

#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {

void check_outputs(std::initializer_list<std::string> paths) {
  namespace fs = std::filesystem;
  std::set<fs::path> places;
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    const detail::OutputFile trial(path);
    if (!places.insert(fs::weakly_canonical(fs::absolute(path))).second)
      detail::fail(Error::Kind::value, "{} is named for two outputs", path);
  }
}

}  // namespace abreast::cli
