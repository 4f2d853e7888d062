#include "montecarlo/streams.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "devices/ranks.h"
#include "support/fingerprint.h"
#include "support/launcher.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

/// Ranks that know nothing of each other can still lock bytes of one empty file. Their locks end
/// with them. Where that cannot be done, no byte seems taken.
bool is_taken_by_another(std::uint64_t what) {
  static const int file = [] {
    std::error_code ignored;
    create_directories(settings().cache, ignored);
    return settings().cache.empty() ? -1
                                    : open((settings().cache / "seeds").c_str(),
                                           O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  }();
  Fingerprint place;
  place.add(std::hash<std::string>()(launcher().job), what);
  flock lock = {};
  lock.l_type = F_WRLCK;
  lock.l_start = static_cast<off_t>(place.value() >> 2);
  lock.l_len = 1;
  return fcntl(file, F_SETLK, &lock) != 0 && (errno == EACCES || errno == EAGAIN);
}

}  // namespace

std::uint64_t key_of(std::uint64_t seed, std::uint64_t stream) {
  // Each step can be undone, so two streams of one seed never have one key.
  for (int round = 0; round < 2; ++round) {
    stream *= 0x9e3779b97f4a7c15;
    stream ^= stream >> 32;
  }
  return seed ^ stream;
}

void note_draws(std::uint64_t key, std::int64_t first_path) {
  constexpr int most_looks = 64;
  static std::atomic<int> looks = 0;
  if (launcher().size == 1 || Ranks::any_were_joined || looks >= most_looks) return;
  ++looks;
  Fingerprint draws;
  draws.add(key, first_path);
  if (!is_taken_by_another(draws.value())) return;
  looks = most_looks;
  if (is_taken_by_another(0)) return;
  fmt::print(stderr,
             "abreast: rank {} draws the same random numbers as another rank, from the same seed. "
             "Give each rank its own stream, or join them with distributed.join\n",
             launcher().rank);
}

}  // namespace abreast::detail
