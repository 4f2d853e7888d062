#include "abreast/timeit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "abreast/runtime.h"
#include "devices/ranks.h"
#include "graph/build.h"
#include "graph/exposure.h"
#include "support/fail.h"
#include "support/interpreter.h"
#include "support/scope_exit.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

constexpr std::size_t most_runs = 100'000;

struct Call {
  double seconds = 0;
  Index bytes_moved = 0;
  std::int64_t compiles = 0;
  SmallVector<const Device*, 2> devices;
};

/// It times nothing, and so disturbs nothing.
class Traffic final : public Journal {
 public:
  /// What has happened since the last time.
  Call take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(call_, {});
  }

 private:
  Interest own_interest_in(const Occasion& /*occasion*/) override { return Interest::counts; }

  void note(const Occasion& occasion, std::span<const Outcome> outcomes) override {
    const std::scoped_lock lock(mutex_);
    for (const Outcome& outcome : outcomes) {
      call_.bytes_moved += outcome.bytes_moved;
      call_.compiles += outcome.preparation.compiles;
      if (occasion.step != nullptr && !std::ranges::contains(call_.devices, outcome.share.device))
        call_.devices.push_back(outcome.share.device);
    }
  }

  SpinLock mutex_;
  Call call_;
};

Call time_once(const std::function<void(const StopClock&)>& call, Traffic& traffic) {
  std::optional<double> seconds;
  Stopwatch watch;
  const StopClock stop = [&](std::span<const Array> results) {
    for (const Array& array : results) await_foreign_work(array.view());
    wait(results);
    seconds = watch.seconds();
  };
  watch = {};
  call(stop);
  if (!seconds) fail(Error::Kind::value, "time_calls: the call did not stop the clock");
  Queue::of_this_thread().raise_unseen_failure();
  Call done = traffic.take();
  done.seconds = *seconds;
  return done;
}

/// Of sorted calls.
double quantile(std::span<const Call> calls, double part) {
  const double place = part * static_cast<double>(calls.size() - 1);
  return std::lerp(calls[static_cast<std::size_t>(place)].seconds,
                   calls[static_cast<std::size_t>(std::ceil(place))].seconds,
                   place - std::floor(place));
}

/// The scheduler tries the others now and then.
std::vector<std::string> usual_devices(std::span<const Call> calls) {
  std::map<std::string, std::size_t> counts;
  for (const Call& call : calls) {
    for (const Device* device : call.devices) ++counts[device->name()];
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : counts) {
    if (2 * count >= calls.size()) names.push_back(name);
  }
  return names;
}

Timing summarise(const Call& first, std::span<Call> calls) {
  std::ranges::sort(calls, {}, &Call::bytes_moved);
  const Index bytes_moved = calls[calls.size() / 2].bytes_moved;
  std::ranges::sort(calls, {}, &Call::seconds);
  return {.first = first.seconds,
          .first_compiles = first.compiles,
          .first_bytes_moved = first.bytes_moved,
          .runs = std::ssize(calls),
          .median = quantile(calls, 0.5),
          .spread = quantile(calls, 0.75) - quantile(calls, 0.25),
          .least = calls.front().seconds,
          .most = calls.back().seconds,
          .devices = usual_devices(calls),
          .bytes_moved = bytes_moved};
}

/// Placement settles within a few runs, which only very long calls go without.
bool is_enough(std::size_t runs, double seconds, const TimingOptions& options) {
  if (options.runs > 0) return std::cmp_equal(runs, options.runs);
  return runs == most_runs || (runs >= 12 && seconds >= options.seconds) ||
         (runs >= 4 && seconds >= 10 * options.seconds);
}

}  // namespace

Timing time_calls(const std::function<void(const StopClock&)>& call, const TimingOptions& options) {
  if (!(options.seconds >= 0) || !std::isfinite(options.seconds))
    fail(Error::Kind::value, "timeit: seconds must be finite and not negative, and is {}",
         options.seconds);
  if (options.runs < 0)
    fail(Error::Kind::value, "timeit: runs must not be negative, and is {}", options.runs);
  wait();
  Queue& queue = Queue::of_this_thread();
  const auto traffic = std::make_shared<Traffic>();
  queue.open_journal(traffic);
  const ScopeExit close([&] { queue.close_journal(*traffic); });

  const Call first = time_once(call, *traffic);
  {
    // GPUs would otherwise join in the middle of the runs.
    const Waiting waiting;
    queue.devices().prepare_for_repeats();
  }
  std::vector<Call> calls;
  for (const Stopwatch watch;
       !is_enough(calls.size(), longest_of_ranks(watch.seconds(), "timeit"), options);)
    calls.push_back(time_once(call, *traffic));
  const std::size_t warming_up = options.runs > 0 ? 0 : calls.size() / 4;
  return summarise(first, std::span(calls).subspan(warming_up));
}

std::string to_string(const Timing& timing) {
  const auto bytes = [](std::int64_t count) { return format_bytes(static_cast<double>(count)); };
  std::string first = format_seconds(timing.first);
  if (timing.first_compiles > 0)
    first += fmt::format(", with {} kernel{} compiled", timing.first_compiles,
                         timing.first_compiles == 1 ? "" : "s");
  if (timing.first_bytes_moved > 0)
    first += fmt::format(", with {} moved", bytes(timing.first_bytes_moved));
  return fmt::format(
      "{} {}, {} (median of {} run{}, spread {}; first call {})", format_seconds(timing.median),
      timing.devices.empty() ? "with no step on any device"
                             : fmt::format("on {}", fmt::join(timing.devices, " and ")),
      timing.includes_transfers() ? "with " + bytes(timing.bytes_moved) + " of transfers"
                                  : "without transfers",
      timing.runs, timing.runs == 1 ? "" : "s", format_seconds(timing.spread), first);
}

}  // namespace abreast
