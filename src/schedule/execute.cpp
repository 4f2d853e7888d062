#include "schedule/execute.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>

#include "abreast/error.h"
#include "devices/cpu/limits.h"
#include "devices/cpu/thread_pool.h"
#include "schedule/crew.h"
#include "schedule/room.h"
#include "schedule/share_run.h"
#include "support/scope_exit.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// Keeps other threads' steps off the bytes of a step for as long as it lives.
class Claims {
 public:
  explicit Claims(const Step& step) {
    for (const Use& use : step.uses) {
      if (use.storage == nullptr) continue;
      auto* at = std::ranges::lower_bound(claims_, use.storage, {}, &Entry::storage);
      const std::size_t position = at - claims_.begin();
      if (at == claims_.end() || at->storage != use.storage) {
        claims_.insert(position, {use.storage, {}});
      }
      Storage::Claim& claim = claims_[position].claim;
      Range& range = use.writes() ? claim.writes : claim.reads;
      range = range.hull(byte_range(use.layout));
    }
    for (const Entry& entry : claims_) entry.storage->claim(entry.claim);
  }
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() {
    for (const Entry& entry : claims_) entry.storage->release(entry.claim);
  }

 private:
  struct Entry {
    Storage* storage;
    Storage::Claim claim;
  };
  SmallVector<Entry, 4> claims_;
};

/// Runs shares side by side, and sorts out what went wrong.
class Attempt {
 public:
  Attempt(const Step& step, const Shares& shares, const Placement& placement)
      : step_(step), is_crowded_(placement.company == Company::crowded) {
    for (const Share& share : shares) runs_.push_back({{step, share, placement}});
    if (shares.size() > 1 || placement.learner) {
      for (Entry& entry : runs_) guard(entry, [&] { entry.run.fetch_from_devices(); });
    }
  }

  void run(bool timed) {
    if (step_.task->cooperative()) return run_as_team(timed);
    const auto run_one = [&](Entry& entry) {
      guard(entry, [&] { entry.run.run(nullptr, timed); });
    };
    if (runs_.size() == 1) return run_one(runs_[0]);
    // A GPU that has its data needs no thread: its work is only queued.
    SmallVector<Entry*, 4> long_runs;
    for (Entry& entry : runs_) {
      if (timed || entry.run.keeps_its_thread()) {
        long_runs.push_back(&entry);
      } else {
        run_one(entry);
      }
    }
    if (long_runs.empty()) return;
    // Copying threads that are preempted leave their link idle, so they and the CPU's share keep to
    // half of the cores each.
    const auto is_host = [](const Entry* entry) { return entry->run.share().device->is_host(); };
    const bool cores_are_shared = is_crowded_ && std::ranges::any_of(long_runs, is_host);
    run_side_by_side(long_runs.size(), [&](std::size_t i) {
      std::optional<ThreadPool::Limit> limit;
      const int copiers = std::min(copying_threads().available(), host_limits().threads / 2);
      if (cores_are_shared)
        limit.emplace(is_host(long_runs[i]) ? host_limits().threads - copiers
                                            : copiers / static_cast<int>(long_runs.size() - 1));
      run_one(*long_runs[i]);
    });
  }

  /// Commits what has run, and lists the rest. Throws if some of that cannot be tried again.
  void conclude(RowRanges& undone, Shares& to_stream) {
    const bool team_failed = step_.task->cooperative() && first_error_;
    for (const Entry& entry : runs_) {
      if (!entry.error && !team_failed) continue;
      const std::exception_ptr& error = team_failed ? first_error_ : entry.error;
      Share share = entry.run.share();
      const bool spoiled = entry.run.has_left_traces() && overwrites_input(step_);
      if (spoiled || step_.task->teamwork() == Teamwork::all_devices) std::rethrow_exception(error);
      const std::optional<Error::Kind> kind = kind_of(error);
      if (share.device->has_failed() ||
          (kind == Error::Kind::device && Memory::count_lost() != lost_before_)) {
        // The rows of a team go together.
        if (team_failed) return undone.push_back({0, step_.rows});
        undone.push_back(share.rows);
      } else if (kind == Error::Kind::memory && !share.streamed && can_stream(step_, share)) {
        share.streamed = true;
        to_stream.push_back(share);
      } else if (!team_failed || &entry == &runs_.back()) {
        std::rethrow_exception(error);
      }
    }
    for (Entry& entry : runs_) {
      if (!entry.error) entry.run.commit();
    }
  }

  void write_record(Journal& journal, double seconds) const {
    StepRecord record = {step_.task->name(), seconds, {}};
    std::int64_t compiles = 0;
    for (const Entry& entry : runs_) {
      if (entry.error) continue;
      record.devices.push_back(entry.run.record());
      compiles += entry.run.compiles();
    }
    if (!record.devices.empty()) journal.add(record, std::ssize(record.devices), compiles);
  }

 private:
  struct Entry {
    ShareRun run;
    std::exception_ptr error = nullptr;
  };

  static std::optional<Error::Kind> kind_of(const std::exception_ptr& exception) try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error.kind();
  } catch (...) {
    return std::nullopt;
  }

  template <class Action>
  void guard(Entry& entry, Action action) noexcept {
    try {
      if (!entry.error) action();
    } catch (...) {
      entry.error = std::current_exception();
      if (!failed_.test_and_set()) first_error_ = entry.error;
      entry.run.share().device->memory().examine();
    }
  }

  void run_as_team(bool timed) {
    std::vector<Range> rows;
    for (const Entry& entry : runs_) rows.push_back(entry.run.share().rows);
    Team::Meeting meeting(std::move(rows));
    run_side_by_side(runs_.size(), [&](std::size_t i) {
      Team team(meeting, i, *runs_[i].run.share().device);
      guard(runs_[i], [&] { runs_[i].run.run(&team, timed); });
      if (runs_[i].error) meeting.abandon();
    });
  }

  const Step& step_;
  bool is_crowded_;
  const int lost_before_ = Memory::count_lost();
  SmallVector<Entry, 2> runs_;
  std::atomic_flag failed_;
  std::exception_ptr first_error_;  // written by the thread that sets `failed_`
};

Shares piece_of(Shares shares, Index piece, Index pieces) {
  if (pieces == 1) return shares;
  for (Share& share : shares) {
    share.rows = share.rows.piece(piece, divide_up(share.rows.size(), pieces));
  }
  shares.erase_if([](const Share& share) { return share.rows.empty(); });
  return shares;
}

/// Returns the shares that ran out of work space.
Shares attempt(const Step& step, const Shares& shares, const Placement& placement,
               RowRanges& undone, Journal* journal) {
  Shares to_stream;
  if (shares.empty()) return to_stream;
  std::optional<Stopwatch> watch;
  if (journal != nullptr) watch.emplace();
  const Claims claims(step);
  Attempt attempt(step, shares, placement);
  attempt.run(watch.has_value());
  attempt.conclude(undone, to_stream);
  if (watch) attempt.write_record(*journal, watch->seconds());
  return to_stream;
}

}  // namespace

RowRanges execute(const Step& step, Placement& placement, Index piece, Index pieces,
                  Journal* journal) {
  RowRanges undone;
  Shares to_stream;
  {
    const Room room(step, placement.shares, placement.destinations);
    to_stream =
        attempt(step, piece_of(placement.shares, piece, pieces), placement, undone, journal);
  }
  if (!to_stream.empty()) {
    const Room room(step, to_stream, {});
    attempt(step, to_stream, placement, undone, journal);
  }
  return undone;
}

void free_dead_arrays(const Step& step) {
  for (const Use& use : step.uses) {
    if (use.last) use.storage->discard();
  }
}

void visit_in(Memory& memory, Storage& storage, Range bytes, Access access, Journal* journal,
              FunctionRef<void(std::byte*)> visit) {
  std::optional<Stopwatch> watch;
  if (journal != nullptr) watch.emplace();
  memory.require_alive();
  storage.pin();
  const ScopeExit unpin([&] { storage.unpin(); });
  storage.reserve(memory, bytes);
  const Storage::Claim claim = {bytes, access == Access::read ? Range() : bytes};
  storage.claim(claim);
  const ScopeExit release([&] { storage.release(claim); });
  const Index moved = access == Access::write ? 0 : storage.fetch(memory, bytes);
  if (moved > 0 && watch) {
    const double seconds = watch->seconds();
    journal->add({"read", seconds, {{memory.name(), 0, seconds, moved}}}, 0, 0);
  }
  visit(pointer_to(storage.origin(memory).address));
  if (access != Access::read) {
    storage.commit(memory, bytes);
    storage.hints().clear_credit();
  }
  if (access != Access::write && &memory == &host_memory() && 2 * bytes.size() >= storage.bytes()) {
    if (const std::uint64_t form = storage.hints().maker.exchange(0))
      Experience::note_host_read(form);
  }
}

}  // namespace abreast::detail
