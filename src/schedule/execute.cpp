#include "schedule/execute.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>

#include "devices/team.h"
#include "schedule/crew.h"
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

struct Outcome {
  Index bytes_moved = 0;
  std::int64_t compiles = 0;
  double seconds = 0;
};

/// Calls `action(storage, bytes)` for the part of each array that a share touches.
template <class Action>
void for_each_part(const Step& step, const Share& share, Action action) {
  if (share.rows.empty()) return;
  for (const Use& use : step.uses) {
    if (use.storage != nullptr) action(use, use.bytes(share.rows));
  }
}

void run_share(const Step& step, const Share& share, Team* team, Outcome& outcome) {
  Device& device = *share.device;
  Memory& memory = device.memory();
  for_each_part(step, share, [&](const Use& use, Range bytes) {
    // A write with gaps will be committed as one range, so the gaps must be up to date too.
    if (use.reads() || !is_dense(use.layout))
      outcome.bytes_moved += use.storage->fetch(memory, bytes);
  });
  SmallVector<Argument, 6> arguments;
  for (const Use& use : step.uses) {
    const bool placed = use.storage != nullptr && !share.rows.empty();
    arguments.push_back({&use.layout, placed ? use.storage->origin(memory) : Location()});
  }
  device.run(*step.task, {device, arguments, share.rows, team, &outcome.compiles});
  if (team != nullptr) outcome.bytes_moved += team->bytes_received();
}

SmallVector<Outcome, 4> run_shares(const Step& step, const Shares& shares, bool timed) {
  auto outcomes = SmallVector<Outcome, 4>::filled(shares.size(), {});
  std::optional<Team::Meeting> meeting;
  if (step.task->cooperative()) meeting.emplace(shares.size());
  std::atomic_flag failed;
  std::exception_ptr first_error;
  run_side_by_side(shares.size(), [&](std::size_t i) {
    try {
      std::optional<Team> team;
      if (meeting) team.emplace(*meeting, i, *shares[i].device);
      std::optional<Stopwatch> watch;
      if (timed) watch.emplace();
      run_share(step, shares[i], team ? &*team : nullptr, outcomes[i]);
      if (watch) {
        shares[i].device->memory().synchronize();
        outcomes[i].seconds = watch->seconds();
      }
    } catch (...) {
      if (!failed.test_and_set()) first_error = std::current_exception();
      if (meeting) meeting->abandon();
    }
  });
  if (first_error) std::rethrow_exception(first_error);
  return outcomes;
}

void write_record(Journal& journal, const Step& step, const Shares& shares,
                  std::span<const Outcome> outcomes, double seconds) {
  StepRecord record = {step.task->name(), seconds, {}};
  std::int64_t compiles = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    record.devices.push_back({shares[i].device->name(), shares[i].rows.size(), outcomes[i].seconds,
                              outcomes[i].bytes_moved});
    compiles += outcomes[i].compiles;
  }
  journal.add(record, std::ssize(shares), compiles);
}

}  // namespace

void reserve(const Step& step, const Shares& shares) {
  for (const Share& share : shares) {
    for_each_part(step, share, [&](const Use& use, Range bytes) {
      use.storage->reserve(share.device->memory(), bytes);
    });
  }
}

void free_dead_arrays(const Step& step) {
  for (const Use& use : step.uses) {
    if (use.last) use.storage->discard();
  }
}

void execute(const Step& step, const Shares& shares, Journal* journal) {
  std::optional<Stopwatch> watch;
  if (journal != nullptr) watch.emplace();
  const Claims claims(step);
  const auto outcomes = run_shares(step, shares, watch.has_value());
  for (const Share& share : shares) {
    for_each_part(step, share, [&](const Use& use, Range bytes) {
      if (use.writes()) use.storage->commit(share.device->memory(), bytes);
    });
  }
  if (watch) write_record(*journal, step, shares, outcomes, watch->seconds());
}

void visit_in(Memory& memory, Storage& storage, Range bytes, Access access, Journal* journal,
              FunctionRef<void(std::byte*)> visit) {
  std::optional<Stopwatch> watch;
  if (journal != nullptr) watch.emplace();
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
  if (access != Access::read) storage.commit(memory, bytes);
}

}  // namespace abreast::detail
