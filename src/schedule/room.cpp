#include "schedule/room.h"

#include <algorithm>

#include "schedule/footprint.h"
#include "support/fail.h"
#include "support/units.h"

namespace abreast::detail {

Room::Room(const Step& step, Shares& shares, const Destinations& destinations) : step_(step) {
  for (const Use& use : step.uses) {
    const bool is_due = !destinations.empty() && destinations.of(use.storage) == &host_memory();
    if (is_due) use.storage->reserve(host_memory(), byte_range(use.layout));
  }
  for (Share& share : shares) {
    if (share.device->is_host()) continue;
    memories_.push_back(&share.device->memory());
    share.streamed = share.streamed || only_passes_through(step, share, destinations);
  }
  std::ranges::sort(memories_);
  if (!make_for_all(shares, /*alone=*/false)) make_for_all(shares, /*alone=*/true);
}

Room::~Room() { leave(); }

void Room::enter(bool alone) {
  alone_ = alone;
  for (Memory* memory : memories_) alone ? memory->gate().lock() : memory->gate().lock_shared();
  for (const Use& use : step_.uses) {
    if (!memories_.empty() && use.storage != nullptr) use.storage->pin();
  }
}

void Room::leave() {
  for (const Use& use : step_.uses) {
    if (!memories_.empty() && use.storage != nullptr) use.storage->unpin();
  }
  for (Memory* memory : memories_)
    alone_ ? memory->gate().unlock() : memory->gate().unlock_shared();
}

bool Room::make_for_all(Shares& shares, bool alone) {
  enter(alone);
  for (Share& share : shares) {
    if (share.rows.empty()) continue;
    try {
      if (share.device->is_host()) {
        reserve(share);
      } else if (alone) {
        make_for(share);
      } else if (share.streamed || !fits(step_, share) || !try_to_reserve(share)) {
        leave();
        return false;
      }
    } catch (const Error& error) {
      share.device->memory().examine();
      if (share.device->has_failed()) continue;
      leave();
      if (error.kind() == Error::Kind::memory) throw Refusal(error, share.device);
      throw;
    } catch (...) {
      leave();
      throw;
    }
  }
  return true;
}

void Room::make_for(Share& share) const {
  Memory& memory = share.device->memory();
  if (!share.streamed && (fits(step_, share) || !can_stream(step_, share))) {
    if (try_to_reserve(share)) return;
    // They may be here with other rows, and a block cannot grow in place.
    evict_own_arrays(memory);
    if (!can_stream(step_, share)) return reserve_or_explain(share);
    if (try_to_reserve(share)) return;
    evict_own_arrays(memory);
  }
  share.streamed = true;
  Index held = 0;
  for (const Part& part : parts_of(step_, share.rows)) {
    if (part.divides) held += part.storage->bytes_reserved(memory);
  }
  if (held <= memory.capacity() / 2 && try_to_reserve(share)) return;
  evict_own_arrays(memory);
  reserve(share);
}

void Room::reserve(const Share& share) const {
  for (const Use& use : step_.uses) {
    if (use.storage == nullptr) continue;
    const bool passes_through = share.streamed && divides(step_, use);
    use.storage->reserve(passes_through ? host_memory() : share.device->memory(),
                         use.bytes(share.rows));
  }
}

bool Room::try_to_reserve(const Share& share) const try {
  reserve(share);
  return true;
} catch (const Error& error) {
  if (error.kind() != Error::Kind::memory) throw;
  return false;
}

void Room::reserve_or_explain(const Share& share) const try {
  reserve(share);
} catch (const Error& error) {
  if (error.kind() != Error::Kind::memory) throw;
  const bool has_rows = can_split(step_) && !step_.task->cooperative();
  const Index needed = bytes_to_hold(step_, has_rows ? share.rows.piece(0, 1) : share.rows);
  fail(Error::Kind::memory, "{}; {} cannot be cut into pieces of less than {}", error.what(),
       step_.task->name(), format_bytes(static_cast<double>(needed)));
}

void Room::evict_own_arrays(Memory& memory) const {
  for (const Use& use : step_.uses) {
    if (use.storage == nullptr) continue;
    use.storage->evict(
        memory, static_cast<int>(std::ranges::count(step_.uses, use.storage, &Use::storage)));
  }
}

}  // namespace abreast::detail
