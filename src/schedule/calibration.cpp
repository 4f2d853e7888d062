#include "schedule/calibration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "abreast/error.h"
#include "devices/cpu/limits.h"
#include "devices/kernel.h"
#include "support/disk_cache.h"
#include "support/fork.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// Of each of three arrays. Together they are larger than a cache.
constexpr Index array_bytes = 128 * MiB;

constinit MatrixProduct matrix_product = nullptr;

DiskCache store() { return DiskCache::of_user("speeds"); }

/// Machines that share a home folder may have the same GPU behind other links.
std::string key_of(const std::string& model) {
  return fmt::format("1 {} on {} {}", model, host_limits().threads, host_limits().memory / GiB);
}

/// For what a busy host has shown, which serves until there is something better.
std::string spoilt_key_of(const std::string& model) { return "busy " + key_of(model); }

std::array<double*, 7> measured_fields(Speeds& speeds) {
  return {&speeds.bandwidth,      &speeds.float32_rate, &speeds.float64_rate,
          &speeds.link.bandwidth, &speeds.link.latency, &speeds.launch_seconds,
          &speeds.wait_seconds};
}

/// Rates are the best of a few tries, since all that disturbs a measurement makes it longer. Delays
/// are the median of many, as the times of steps are that they are weighed against.
double typical_of(int tries, FunctionRef<double()> measure) {
  std::vector<double> times(tries);
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[tries < 10 ? 0 : tries / 2];
}

class Calibration {
 public:
  explicit Calibration(Device& device) : device_(device), memory_(device.memory()) {
    // Some devices are quicker on zeros. These are ordinary numbers in both precisions.
    auto* words = pointer_to<std::uint32_t>(on_host_.address());
    for (std::uint32_t i = 0; i < array_bytes / 4; ++i)
      words[i] = 0x3f000000 | i * 2654435761U >> 9;
    for (Buffer& array : arrays_) {
      array = memory_.allocate(array_bytes);
      copy_bytes(array.start(), on_host_.start(), array_bytes);
    }
  }

  Speeds measure() {
    Speeds speeds = device_.described_speeds();
    speeds.float32_rate = rate(DType::float32);
    speeds.float64_rate = rate(DType::float64);
    // A GPU makes one pass so quickly that its launch and the wait would count.
    const Index passes = device_.is_host() ? 1 : 8;
    speeds.bandwidth = static_cast<double>(passes * 3 * array_bytes) / seconds(4, [&] {
                         for (Index i = 0; i < passes; ++i) add(array_bytes / 4);
                       });
    speeds.launch_seconds = typical_of(100, [&] {
      const auto start = device_.now();
      add(1);
      return device_.now()->seconds_since(*start);
    });
    if (device_.is_host()) return speeds;
    speeds.wait_seconds = seconds(100, [&] { add(1); }) - speeds.launch_seconds;
    speeds.link.latency =
        seconds(100, [&] { copy_bytes(on_host_.start(), arrays_[0].start(), 8); });
    speeds.link.bandwidth = 2 * array_bytes / seconds(3, [&] { there_and_back(array_bytes); });
    return speeds;
  }

 private:
  double seconds(int tries, FunctionRef<void()> work) {
    return typical_of(tries, [&] {
      const Stopwatch watch;
      work();
      memory_.synchronize();
      return watch.seconds();
    });
  }

  void add(Index count) {
    const Layout layout = {DType::float32, 0, {count}, {1}};
    add_elements(device_, {&layout, arrays_[0].start()}, {&layout, arrays_[1].start()});
  }

  void there_and_back(Index bytes) {
    copy_bytes(arrays_[0].start(), on_host_.start(), bytes);
    copy_bytes(on_host_.start(), arrays_[0].start(), bytes);
  }

  double rate(DType dtype) {
    double best = 0;
    double time = 0;
    for (Index n = 256; time < 4e-3 && n * n * itemsize(dtype) <= array_bytes; n *= 2) {
      time = seconds(2, [&] {
        matrix_product(device_, dtype, n, arrays_[0].start(), arrays_[1].start(),
                       arrays_[2].start());
      });
      best = std::max(best, 2 * static_cast<double>(n * n * n) / time);
    }
    return best;
  }

  Device& device_;
  Memory& memory_;
  Buffer on_host_ = host_memory().allocate(array_bytes);
  std::array<Buffer, 3> arrays_;
};

Speeds parse(const std::string& text, Speeds speeds) {
  std::istringstream numbers(text);
  numbers.imbue(std::locale::classic());
  for (double* field : measured_fields(speeds)) numbers >> *field;
  return speeds;
}

/// Whether other work keeps the host's threads off their cores.
bool is_busy(Device& host) {
  constexpr double seconds = 20e-3;
  constexpr double longest_tick = 100e-6;
  // New threads may share a core at first.
  for (int tries = 0; tries < 5; ++tries) {
    const Stopwatch watch;
    host.for_each(host.workers(), [&](Index /*worker*/) {
      for (double on_core = 0, last = watch.seconds(); on_core < seconds;) {
        const double now = watch.seconds();
        on_core += std::min(now - std::exchange(last, now), longest_tick);
      }
    });
    if (watch.seconds() < 1.25 * seconds) return false;
  }
  return true;
}

/// A process looks only once, as that takes time.
bool can_be_measured_better(Device& device) {
  static bool has_looked = false;
  return device.is_host() && !std::exchange(has_looked, true) &&
         store().find(spoilt_key_of(device.model())) && !store().find(key_of(device.model())) &&
         !is_busy(device);
}

std::string measure(Device& device) {
  Speeds speeds;
  host_memory().off_the_books(
      [&] { device.memory().off_the_books([&] { speeds = Calibration(device).measure(); }); });
  std::string text;
  for (const double* field : measured_fields(speeds)) text += fmt::format("{} ", *field);
  return text;
}

}  // namespace

std::optional<Speeds> stored_speeds(const std::string& model, Speeds described) {
  std::optional<std::string> text = store().find(key_of(model));
  if (!text) text = store().find(spoilt_key_of(model));
  return text ? std::optional(parse(*text, described)) : std::nullopt;
}

void recall_speeds(Device& device) {
  if (device.is_calibrated() || device.model().empty()) return;
  if (const auto speeds = stored_speeds(device.model(), device.speeds()))
    device.set_speeds(*speeds);
}

void calibrate(Device& device) try {
  static auto* const mutex = new std::mutex;
  const PostponeFork no_fork;
  const std::scoped_lock lock(*mutex);
  recall_speeds(device);
  if (device.model().empty() || (device.is_calibrated() && !can_be_measured_better(device))) return;
  // It is not worth evicting the program's arrays for.
  if (device.memory().use().in_use + 4 * array_bytes > device.memory().capacity()) return;
  const bool was_busy = device.is_host() && is_busy(device);
  const std::string text = measure(device);
  const Speeds speeds = parse(text, device.speeds());
  // A device that other processes kept busy must not count as slow for ever.
  if (device.is_host() || speeds.bandwidth > device.described_speeds().bandwidth / 3) {
    const bool is_spoilt = was_busy || (device.is_host() && is_busy(device));
    store().find_or_make((is_spoilt ? spoilt_key_of : key_of)(device.model()),
                         [&] { return std::string(text); });
  }
  device.set_speeds(speeds);
} catch (const Error& error) {
  if (error.kind() != Error::Kind::memory) throw;
}

bool calibration_is_kept() { return store().keeps(); }

bool offer_product_for_calibration(MatrixProduct product) noexcept {
  matrix_product = product;
  return true;
}

}  // namespace abreast::detail
