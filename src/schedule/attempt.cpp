#include "schedule/attempt.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "devices/cpu/limits.h"
#include "devices/cpu/thread_pool.h"
#include "schedule/crew.h"
#include "schedule/share_run.h"

namespace abreast::detail {
namespace {

/// Keeps other threads' steps off the bytes of a step for as long as it lives.
class Claims {
 public:
  explicit Claims(const Step& step) {
    for (const Use& use : step.uses) {
      if (use.storage != nullptr)
        use.storage->list_claims(byte_range(use.layout), use.writes(), claims_);
    }
    std::ranges::sort(claims_, {}, &Storage::Claimed::storage);
    Storage::Claimed* kept = claims_.begin();
    for (const Storage::Claimed& next : claims_) {
      if (next.storage != kept->storage) *++kept = next;
      kept->claim = {kept->claim.reads.hull(next.claim.reads),
                     kept->claim.writes.hull(next.claim.writes)};
    }
    while (!claims_.empty() && &claims_.back() != kept) claims_.pop_back();
    for (const auto& [storage, claim] : claims_) storage->claim(claim);
  }
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() {
    for (const auto& [storage, claim] : claims_) storage->release(claim);
  }

 private:
  Storage::ClaimList claims_;
};

class Attempt {
 public:
  Attempt(const Step& step, const Shares& shares, const Placement& placement,
          Journal::Interest interest)
      : step_(step), is_crowded_(placement.company == Company::crowded) {
    for (const Share& share : shares) runs_.push_back({{step, share, placement, interest}});
    // For a GPU that is timed, these copies would be taken for copies from the host.
    if (shares.size() > 1 || (placement.learner && !shares[0].device->is_host())) {
      for (Entry& entry : runs_) guard(entry, [&] { entry.run.fetch_from_devices(); });
    }
  }

  void run() {
    if (step_.task->cooperative()) return run_as_team();
    const auto run_one = [&](Entry& entry) { guard(entry, [&] { entry.run.run(nullptr); }); };
    if (runs_.size() == 1) return run_one(runs_[0]);
    // A GPU that has its data needs no thread: its work is only queued.
    SmallVector<Entry*, 4> long_runs;
    for (Entry& entry : runs_) {
      if (entry.run.keeps_its_thread()) {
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

  Shares conclude(Leftover& leftover) {
    Shares to_stream;
    if (first_error_ && step_.task->cooperative()) {
      give_up_as_team(leftover);
      return to_stream;
    }
    for (const Entry& entry : runs_) {
      if (entry.error && !can_be_made_up_for(entry)) std::rethrow_exception(entry.error);
    }
    for (auto& [run, error] : runs_) {
      Share share = run.share();
      if (!error) {
        run.commit();
      } else if (lacks_room(share, error) && !share.streamed && can_stream(step_, share)) {
        share.streamed = true;
        to_stream.push_back(share);
      } else {
        if (lacks_room(share, error)) leftover.note_too_small(*share.device, error);
        for (const Range rows : run.give_up()) leftover.rows.add(rows);
      }
    }
    return to_stream;
  }

  void write_into(Journal& journal, const Occasion& occasion) const {
    SmallVector<Outcome, 2> outcomes;
    for (const Entry& entry : runs_) {
      if (!entry.error && !(first_error_ && step_.task->cooperative()))
        outcomes.push_back(entry.run.outcome());
    }
    if (!outcomes.empty()) journal.add(occasion, outcomes);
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

  static bool lacks_room(const Share& share, const std::exception_ptr& error) {
    return !share.device->has_failed() && kind_of(error) == Error::Kind::memory;
  }

  /// Another try ends differently only with fewer devices.
  bool can_be_made_up_for(const Entry& entry) const {
    const std::optional<Error::Kind> kind = kind_of(entry.error);
    const bool source_has_failed =
        kind == Error::Kind::device && Memory::count_lost() != lost_before_;
    return (entry.run.share().device->has_failed() || source_has_failed ||
            kind == Error::Kind::memory) &&
           entry.run.can_be_taken_over();
  }

  // The other members' errors only say that the first has left.
  void give_up_as_team(Leftover& leftover) {
    const Entry& first = *std::ranges::find(runs_, first_error_, &Entry::error);
    const Share& share = first.run.share();
    if (step_.task->teamwork() == Teamwork::all_devices || overwrites_input(step_) ||
        !can_be_made_up_for(first)) {
      std::rethrow_exception(first_error_);
    }
    if (lacks_room(share, first_error_)) leftover.note_too_small(*share.device, first_error_);
    leftover.rows.add({0, step_.rows});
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

  void run_as_team() {
    std::vector<Range> rows;
    for (const Entry& entry : runs_) rows.push_back(entry.run.share().rows);
    Team::Meeting meeting(std::move(rows));
    run_side_by_side(runs_.size(), [&](std::size_t i) {
      Team team(meeting, i, *runs_[i].run.share().device);
      guard(runs_[i], [&] { runs_[i].run.run(&team); });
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

}  // namespace

Shares attempt(const Step& step, const Shares& shares, const Placement& placement,
               Leftover& leftover, Journal* journal, bool continues) {
  if (shares.empty()) return {};
  const Occasion occasion = {&step, journal != nullptr ? step.form() : 0, shares, placement.listed,
                             continues};
  const Claims claims(step);
  Attempt attempt(step, shares, placement,
                  journal != nullptr ? journal->interest_in(occasion) : Journal::Interest::counts);
  attempt.run();
  Shares to_stream = attempt.conclude(leftover);
  if (journal != nullptr) attempt.write_into(*journal, occasion);
  return to_stream;
}

}  // namespace abreast::detail
