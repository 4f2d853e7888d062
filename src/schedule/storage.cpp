#include "schedule/storage.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/fail.h"
#include "support/interpreter.h"
#include "support/scope_exit.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {

// Another thread may be evicting it, behind a step that waits for the interpreter.
void Storage::end_leases() {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return replicas_.clear();
  const Waiting waiting;
  discard();
}

void Storage::adopt(Location data, std::shared_ptr<const void> owner) {
  owner_ = std::move(owner);
  replicas_.push_back({.origin = data, .extent = {0, bytes_}, .valid = RangeSet({0, bytes_})});
}

template <class Condition>
void Storage::wait_until(std::unique_lock<SpinLock>& lock, Condition holds) {
  while (!holds()) {
    has_waiters_ = true;
    const unsigned seen = changes_;
    lock.unlock();
    changes_.wait(seen);
    lock.lock();
  }
}

void Storage::announce_change() {
  if (!std::exchange(has_waiters_, false)) return;
  ++changes_;
  changes_.notify_all();
}

Storage::Replica* Storage::find(const Memory& memory) {
  for (Replica& replica : replicas_) {
    if (replica.origin.memory == &memory) return &replica;
  }
  return nullptr;
}

Range Storage::extent_for(const Replica* replica, const Memory& memory, Range range) const {
  // The host's pages cost nothing until they are touched.
  if (&memory == &host_memory()) return {0, bytes_};
  // With a margin, a halo or a slightly different cut needs no second copy of the whole share.
  const Index margin = range.size() / 64 + std::min(32 * KiB, memory.capacity() / 1024);
  Range extent = {std::max<Index>(range.begin - margin, 0), range.end + margin};
  if (replica != nullptr) {
    // Doubling keeps a loop that writes row after row from copying all rows each time.
    const Range old = replica->extent;
    const bool doubles = 2 * old.size() < memory.capacity() - memory.use().in_use;
    const Index slack = doubles && range.size() < old.size() / 2 ? old.size() : 0;
    extent = old.hull(extent);
    if (range.end > old.end) extent.end = std::max(extent.end, old.end + slack);
    if (range.begin < old.begin) extent.begin = std::min(extent.begin, old.begin - slack);
  }
  // An element then has the same alignment in every memory, which libraries care about.
  extent.begin -= extent.begin % 256;
  return extent.intersection({0, bytes_});
}

void Storage::reserve(Memory& memory, Range range) {
  const auto has_room = [&] {
    const Replica* replica = find(memory);
    return replica != nullptr && replica->extent.contains(range);
  };
  std::unique_lock lock(mutex_);
  if (has_room()) {
    find(memory)->used_lately = true;
    return;
  }
  constexpr Claim all = {everything, everything};
  wait_for_claim(lock, all);
  const ScopeExit unclaim([&] { drop_claim(all); });
  if (!has_room()) grow(memory, range);
}

// No step is using the storage, so the copies here keep nobody waiting who could go on.
void Storage::grow(Memory& memory, Range range) {
  Replica* replica = find(memory);
  const Range extent = extent_for(replica, memory, range);
  Buffer buffer = memory.allocate(extent.size());
  const Location origin = buffer.start() + -extent.begin;
  if (replica == nullptr) replica = &replicas_.emplace_back();
  for (const Range kept : replica->valid) {
    copy_bytes(origin + kept.begin, replica->origin + kept.begin, kept.size());
  }
  replica->origin = origin;
  replica->extent = extent;
  replica->buffer = std::move(buffer);
  if (!replica->lease && &memory != &host_memory()) {
    was_tenant_ = true;
    replica->lease = Memory::Lease(memory, *this);
  }
}

bool Storage::may_leave(const Memory& memory, int own_pins) const {
  return pins_ == own_pins && claims_.empty() && home() != &memory && !memory.is_lost();
}

bool Storage::agrees_to_leave(const Memory& memory) {
  if (pins_ > 0 || !mutex_.try_lock()) return false;
  if (may_leave(memory, 0) && !std::exchange(find(memory)->used_lately, false)) return true;
  mutex_.unlock();
  return false;
}

void Storage::leave(Memory& memory) {
  const std::scoped_lock lock(std::adopt_lock, mutex_);
  move_out(memory);
}

void Storage::evict(Memory& memory, int own_pins) {
  const std::scoped_lock lock(mutex_);
  if (find(memory) != nullptr && may_leave(memory, own_pins)) move_out(memory);
}

void Storage::move_out(Memory& memory) {
  RangeSet only_here = find(memory)->valid;
  for (const Replica& other : replicas_) {
    if (other.origin.memory == &memory || other.origin.memory->is_lost()) continue;
    for (const Range held : other.valid) only_here.remove(held);
  }
  if (!only_here.empty() && find(host_memory()) == nullptr) grow(host_memory(), {0, bytes_});
  Replica* leaving = find(memory);
  for (const Range range : only_here) {
    Replica* host = find(host_memory());
    copy_bytes(host->origin + range.begin, leaving->origin + range.begin, range.size());
    host->valid.add(range);
  }
  replicas_.erase(leaving - replicas_.begin());
}

void Storage::wait_for_claim(std::unique_lock<SpinLock>& lock, const Claim& claim) {
  wait_until(lock, [&] {
    return std::ranges::none_of(claims_, [&](const Claim& other) {
      return claim.writes.overlaps(other.reads) || claim.writes.overlaps(other.writes) ||
             claim.reads.overlaps(other.writes);
    });
  });
  claims_.push_back(claim);
}

void Storage::drop_claim(const Claim& claim) {
  claims_.erase(std::ranges::find(claims_, claim) - claims_.begin());
  announce_change();
}

void Storage::list_claims(Range range, bool writes, ClaimList& list) {
  list.push_back({this, writes ? Claim{{}, range} : Claim{range, {}}});
}

void Storage::claim(const Claim& claim) {
  std::unique_lock lock(mutex_);
  wait_for_claim(lock, claim);
}

void Storage::release(const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  drop_claim(claim);
}

Location Storage::origin(Memory& memory) { return find(memory)->origin; }

// Bytes that are valid nowhere were never written, and stay as they are.
Storage::Pieces Storage::find_sources(RangeSet missing, Sources sources) {
  Pieces pieces;
  const auto take_from = [&](const Replica& source) {
    for (const Range wanted : RangeSet(missing)) {
      for (const Range piece : source.valid.intersection(wanted)) {
        pieces.push_back({source.origin, piece});
        missing.remove(piece);
      }
    }
  };
  // The host first: that copy does not wait for the work of any other device.
  if (const Replica* host = find(host_memory())) take_from(*host);
  if (sources == Sources::devices_only) pieces.clear();
  for (const Replica& source : replicas_) {
    if (!source.origin.memory->is_lost()) take_from(source);
  }
  for (const Replica& source : replicas_) {
    if (std::ranges::none_of(missing, [&](Range range) { return source.valid.overlaps(range); }))
      continue;
    const Memory& memory = *source.origin.memory;
    fail(Error::Kind::device, "some of the array was only on {}, which has failed: {}",
         memory.name(), memory.failure());
  }
  return pieces;
}

void Storage::require_not_lost(Range range) {
  if (Memory::count_lost() == 0) return;
  const std::scoped_lock lock(mutex_);
  find_sources(RangeSet(range), Sources::any);
}

bool Storage::has_lost(Range range) try {
  require_not_lost(range);
  return false;
} catch (const Error&) {
  return true;
}

Index Storage::fetch(Memory& memory, Range range, Sources sources) {
  std::unique_lock lock(mutex_);
  Replica* target = find(memory);
  if (target == nullptr || !target->extent.contains(range)) {
    throw std::logic_error("a step on " + memory.name() + " uses bytes that it has not reserved");
  }
  wait_until(lock, [&] { return target->valid.contains(range) || !target->being_filled; });
  if (target->valid.contains(range)) return 0;

  RangeSet missing(range);
  for (const Range present : target->valid.intersection(range)) missing.remove(present);
  const Pieces pieces = find_sources(std::move(missing), sources);

  target->being_filled = true;
  lock.unlock();
  const ScopeExit finish([&] {
    if (!lock.owns_lock()) lock.lock();
    target->being_filled = false;
    announce_change();
  });
  Index moved = 0;
  for (const auto& [source, piece] : pieces) {
    copy_bytes(target->origin + piece.begin, source + piece.begin, piece.size());
    moved += piece.size();
  }
  lock.lock();
  for (const auto& [source, piece] : pieces) target->valid.add(piece);
  return moved;
}

void Storage::commit(Memory& memory, Range range, bool also_on_host) {
  hints_.note_write();
  const std::scoped_lock lock(mutex_);
  for (Replica& replica : replicas_) {
    if (replica.origin.memory == &memory ||
        (also_on_host && replica.origin.memory == &host_memory())) {
      replica.valid.add(range);
      continue;
    }
    if (settings().poison) {
      for (const Range stale : replica.valid.intersection(range)) {
        replica.origin.memory->poison(replica.origin.address + stale.begin, stale.size());
      }
    }
    replica.valid.remove(range);
  }
}

void Storage::distrust_other_copies(Memory& memory, Range range) {
  hints_.clear_credit();
  if (const std::scoped_lock lock(mutex_); replicas_.size() <= 1) return;
  const Waiting waiting;  // a step may be waiting for the interpreter
  const PostponeFork no_fork;
  std::unique_lock lock(mutex_);
  wait_for_claim(lock, {range, range});
  if (const Replica* trusted = find(memory)) {
    for (const Range held : trusted->valid.intersection(range)) {
      for (Replica& other : replicas_) {
        if (&other != trusted) other.valid.remove(held);
      }
    }
  }
  drop_claim({range, range});
}

Index Storage::valid_bytes(const Memory& memory, Range range) {
  const std::scoped_lock lock(mutex_);
  const Replica* replica = find(memory);
  return replica != nullptr ? replica->valid.intersection(range).size() : 0;
}

Index Storage::bytes_to_reserve(const Memory& memory, Range range) {
  const std::scoped_lock lock(mutex_);
  const Replica* replica = find(memory);
  if (replica != nullptr && replica->extent.contains(range)) return 0;
  return extent_for(replica, memory, range).size();
}

Index Storage::bytes_reserved(const Memory& memory) {
  const std::scoped_lock lock(mutex_);
  const Replica* replica = find(memory);
  return replica != nullptr ? replica->buffer.bytes() : 0;
}

SmallVector<Memory*, 2> Storage::memories() {
  const std::scoped_lock lock(mutex_);
  SmallVector<Memory*, 2> list;
  for (const Replica& replica : replicas_) {
    if (!replica.valid.empty() && !replica.origin.memory->is_lost())
      list.push_back(replica.origin.memory);
  }
  return list;
}

void Storage::discard() {
  hints_.clear_credit();
  const std::scoped_lock lock(mutex_);
  replicas_.clear();
}

}  // namespace abreast::detail
