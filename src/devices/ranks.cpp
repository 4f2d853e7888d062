#include "devices/ranks.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ranges>

#include "support/fail.h"
#include "support/interpreter.h"
#include "support/scope_exit.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// A rank with an error ends the job if the others do not come to hear of it.
constexpr double patience_after_error = 20;

/// When a rank dies, the launcher stops the others, which then say where they were waiting.
class LastWords {
 public:
  static void listen() {
    struct sigaction before = {};
    if (sigaction(SIGTERM, nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
      static_cast<void>(std::signal(SIGTERM, speak));
  }
  static void set(std::size_t rank, std::string_view call) {
    length = static_cast<int>(
        fmt::format_to_n(text, sizeof text,
                         "abreast: rank {} was stopped while it waited for the others in {}\n",
                         rank, call)
            .size);
  }
  static void clear() { length = 0; }

 private:
  static void speak(int number) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, text, length);
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
  }

  static inline char text[160];
  static inline std::atomic<int> length = 0;
};

Ranks::Bytes bytes_of_text(const std::string& text) { return std::as_bytes(std::span(text)); }

std::string_view text_in(Ranks::Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

Ranks::Ranks(FunctionRef<Transport*(std::function<void()>)> connect)
    : transport_(connect([this] {
        try {
          leave();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its own rank reports it
        }
      })) {
  any_were_joined = true;
  LastWords::listen();
}

std::shared_ptr<Ranks>& Ranks::of_this_thread() {
  // Never destroyed, so that a program that does not leave still has them as MPI ends.
  thread_local std::shared_ptr<Ranks>* ranks = nullptr;
  alignas(std::shared_ptr<Ranks>) thread_local std::byte room[sizeof *ranks];
  if (ranks == nullptr) ranks = new (room) std::shared_ptr<Ranks>;
  return *ranks;
}

Ranks::Notice Ranks::notice_of(std::string_view call) {
  Notice notice;
  call.copy(notice.call, sizeof notice.call - 1);
  return notice;
}

Ranks::Received Ranks::all_to_all(std::string_view call, std::span<const Bytes> parts) {
  if (have_left_) {
    throw SharedError(Error::Kind::value,
                      fmt::format("{} needs the other ranks, and their join has ended", call));
  }
  return announce(notice_of(call), parts);
}

void Ranks::prepare(FunctionRef<void()> work) try { work(); } catch (...) {
  raise_on_all(std::current_exception());
}

void Ranks::raise_on_all(const std::exception_ptr& error) {
  const auto tell = [&](Error::Kind kind, const std::string& text, int system_error) {
    if (have_left_) return;
    Notice notice = notice_of("an error");
    notice.failure = std::to_underlying(kind) + 1;
    notice.system_error = static_cast<std::int16_t>(system_error);
    announce(notice, std::vector(size(), bytes_of_text(text)));
  };
  try {
    std::rethrow_exception(error);
  } catch (const SharedError&) {
    throw;
  } catch (const Error& own) {
    tell(own.kind(), own.what(), own.cause().value());
    throw SharedError(own.kind(), own.what(), own.cause());
  } catch (const std::exception& own) {
    tell(Error::Kind::device, own.what(), 0);
    throw;
  }
}

void Ranks::leave(const std::string& cause) {
  if (have_left_) return;
  Notice notice = notice_of("the end of its join");
  notice.leaves = true;
  if (!cause.empty()) notice.failure = std::to_underlying(Error::Kind::device) + 1;
  announce(notice, std::vector(size(), bytes_of_text(cause)));
}

// It throws another rank's error only if this one has none.
Ranks::Received Ranks::announce(Notice own, std::span<const Bytes> parts) {
  if (thread_ != std::this_thread::get_id())
    throw SharedError(
        Error::Kind::value,
        fmt::format("{} needs the other ranks, and so the thread that joined them", own.call));
  const Waiting waiting;
  LastWords::set(rank(), own.call);
  const ScopeExit done(LastWords::clear);
  std::vector<Notice> out(size(), own);
  std::vector<Notice> in(size());
  for (auto [notice, part] : std::views::zip(out, parts)) notice.bytes = std::ssize(part);
  transport_->swap(std::as_bytes(std::span(out)), std::as_writable_bytes(std::span(in)));
  const double patience = settings().patience;
  if (own.failure != 0 && !wait(std::min(patience, patience_after_error), /*may_sleep=*/true))
    end_job(fmt::format("rank {}: {}", rank(), text_in(parts[0])));
  if (!wait(patience, /*may_sleep=*/true)) {
    end_job(fmt::format(
        "rank {} has waited {:g} s in {} for ranks that have not called it. If they are only slow, "
        "raise ABREAST_MPI_TIMEOUT",
        rank(), patience, own.call));
  }
  ++traffic_.collectives;
  have_left_ = std::ranges::contains(in, true, &Notice::leaves);

  const auto failed = std::ranges::find_if(in, [](const Notice& one) { return one.failure != 0; });
  if (failed == in.end()) {
    require_same_calls(in);
    return carry(in, parts);
  }
  const auto culprit = static_cast<std::size_t>(failed - in.begin());
  for (std::size_t other = 0; other < size(); ++other) {
    if (other != culprit) in[other].bytes = 0;
  }
  const Buffer text = carry(in, rank() == culprit ? parts : std::span<const Bytes>()).buffer;
  if (own.failure != 0) return {};
  const std::string_view cause(pointer_to<char>(text.address()), text.bytes());
  throw SharedError(static_cast<Error::Kind>(failed->failure - 1),
                    fmt::format("rank {}: {}", culprit, cause),
                    {failed->system_error, std::generic_category()});
}

void Ranks::require_same_calls(std::span<const Notice> notices) {
  for (const auto& [other, notice] : std::views::enumerate(notices)) {
    if (std::string_view(notice.call) == notices[0].call) continue;
    end_job(fmt::format("rank 0 is in {}, and rank {} in {}. All ranks must make the same calls on "
                        "arrays that span them",
                        notices[0].call, other, notice.call),
            rank() == 0);
  }
}

// The others are already sending, so an error here cannot be told to them.
Ranks::Received Ranks::carry(std::span<const Notice> notices, std::span<const Bytes> parts) try {
  Received received;
  Index total = 0;
  for (const Notice& notice : notices) {
    received.from.push_back({total, total + notice.bytes});
    total += notice.bytes;
  }
  received.buffer = host_memory().allocate(total);
  for (int other = 0; other < transport_->size(); ++other) {
    const std::span place(pointer_to(received.buffer.address() + received.from[other].begin),
                          static_cast<std::size_t>(received.from[other].size()));
    const Bytes part = parts.empty() ? Bytes() : parts[other];
    if (other == transport_->rank()) {
      std::ranges::copy(part, place.begin());
      continue;
    }
    transport_->receive(other, place);
    transport_->send(other, part);
    traffic_.messages += part.empty() ? 0 : 1;
    traffic_.bytes += std::ssize(part);
  }
  if (!wait(settings().patience, /*may_sleep=*/false))
    fail(Error::Kind::device, "its messages did not arrive in time");
  return received;
} catch (const std::exception& error) {
  end_job(fmt::format("rank {}, in {}: {}", rank(), notices[rank()].call, error.what()));
}

bool Ranks::wait(double seconds, bool may_sleep) {
  const Stopwatch watch;
  while (!transport_->is_done()) {
    const double waited = watch.seconds();
    if (waited > seconds) return false;
    if (may_sleep && waited > 20e-3) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    } else if (waited > 50e-6) {
      std::this_thread::yield();
    }
  }
  return true;
}

double longest_of_ranks(double seconds, std::string_view call) {
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  return ranks ? std::ranges::max(ranks->gather(call, std::vector{seconds})) : seconds;
}

void Ranks::end_job(std::string_view cause, bool speaks) {
  LastWords::clear();
  if (speaks) {
    fmt::print(stderr, "abreast: {}\n", cause);
  } else {
    std::this_thread::sleep_for(std::chrono::seconds(10));
  }
  static_cast<void>(std::fflush(nullptr));
  transport_->abort();
  std::abort();
}

}  // namespace abreast::detail
