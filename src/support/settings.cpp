#include "support/settings.h"

#include <charconv>
#include <cstdlib>

#include "support/fail.h"

namespace abreast::detail {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

namespace {

constexpr auto* variable = environment_variable;

double seconds(const char* name, double otherwise) {
  const std::string text = variable(name);
  if (text.empty()) return otherwise;
  double value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || !(value > 0))
    fail(Error::Kind::value, "{} must be a number of seconds above 0, not '{}'", name, text);
  return value;
}

std::optional<bool> flag(const char* name) {
  const std::string value = variable(name);
  if (value.empty()) return std::nullopt;
  if (value != "0" && value != "1") {
    fail(Error::Kind::value, "{} must be 0 or 1, not '{}'", name, value);
  }
  return value == "1";
}

std::filesystem::path cache_folder() {
  using Path = std::filesystem::path;
  if (Path own = variable("ABREAST_CACHE"); !own.empty()) return own;
  if (const Path xdg = variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "abreast";
  if (const Path home = variable("HOME"); !home.empty()) return home / ".cache" / "abreast";
  return {};
}

}  // namespace

const Settings& settings() {
  // Like all process-wide state, it is never destroyed: arrays may outlive any destructor.
  static const auto* const instance = new Settings{
      .devices = variable("ABREAST_DEVICES"),
      .explain = flag("ABREAST_EXPLAIN").value_or(false),
      .repeatable = flag("ABREAST_REPEATABLE").value_or(false),
      .poison = flag("ABREAST_POISON").value_or(false),
      .peer_copies = flag("ABREAST_PEER_COPIES").value_or(true),
      .emulate_fp64 = flag("ABREAST_EMULATE_FP64"),
      .fuse_transforms = flag("ABREAST_FUSE_FFT"),
      .compiler = variable("ABREAST_CXX").empty() ? "c++" : variable("ABREAST_CXX"),
      .cache = cache_folder(),
      .trace = variable("ABREAST_TRACE"),
      .dump_kernels = variable("ABREAST_DUMP_KERNELS"),
      .patience = seconds("ABREAST_MPI_TIMEOUT", 1800),
  };
  return *instance;
}

}  // namespace abreast::detail
