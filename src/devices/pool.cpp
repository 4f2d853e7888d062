#include "devices/pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/fail.h"
#include "support/fork.h"
#include "support/range.h"
#include "support/scope_exit.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// Rounds up by at most 3%, so that nearly equal sizes share blocks.
Index block_size(Index bytes) {
  // Spare bytes would hide a stray access from a memory checker.
  if (settings().poison) return std::max<Index>(bytes, 1);
  const auto power = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(std::max<Index>(bytes, 1), std::max<Index>(power / 32, 256));
}

struct AllPools {
  AllPools() { hold_across_fork(mutex); }
  std::mutex mutex;
  std::vector<Pool*> pools;
};

AllPools& all_pools() {
  static auto* const instance = new AllPools;
  return *instance;
}

}  // namespace

Pool::Pool(std::string name, Index capacity) : name_(std::move(name)), capacity_(capacity) {}

// Not in the constructor: a device that fails to start is destroyed again.
void Pool::enlist() {
  hold_across_fork(mutex_);
  AllPools& all = all_pools();
  const std::scoped_lock lock(all.mutex);
  all.pools.push_back(this);
}

Pool::Use Pool::use() const {
  const std::scoped_lock lock(mutex_);
  return use_;
}

void Pool::reset_peak() {
  const std::scoped_lock lock(mutex_);
  use_.peak = use_.in_use;
}

void Pool::off_the_books(FunctionRef<void()> work) {
  const Use before = use();
  const ScopeExit restore([&] {
    trim_to(before.cached);
    const std::scoped_lock lock(mutex_);
    use_.peak = std::max(before.peak, use_.in_use);
  });
  work();
}

std::optional<Address> Pool::try_to_book(Index size) {
  const std::scoped_lock lock(mutex_);
  if (use_.in_use + size > capacity_) return std::nullopt;
  use_.in_use += size;
  use_.peak = std::max(use_.peak, use_.in_use);
  highest_use_ = std::max(highest_use_, use_.in_use);
  std::vector<Address>& blocks = free_by_size_[size];
  if (blocks.empty()) return 0;
  const Address address = blocks.back();
  blocks.pop_back();
  use_.cached -= size;
  return address;
}

// Some slack lets a loop alternate between sizes; more would be hoarding.
void Pool::trim_to_slack() {
  std::unique_lock lock(mutex_);
  const Index room = std::min(capacity_, highest_use_ + highest_use_ / 2 + 16 * MiB) - use_.in_use;
  lock.unlock();
  trim_to(room);
}

Address Pool::take(Index bytes) {
  if (bytes > capacity_) refuse(bytes);
  std::call_once(enlisted_, &Pool::enlist, this);
  const Index size = std::min(block_size(bytes), capacity_);
  std::optional<Address> booked = try_to_book(size);
  for (; !booked; booked = try_to_book(size)) {
    if (!evict_one()) refuse(bytes);
  }
  Address address = *booked;
  if (address != 0) return address;
  try {
    trim_to_slack();
    if (!make_room([&] { return (address = acquire(size)) != 0; })) {
      fail(Error::Kind::memory, "out of memory on {}: the system has no {} free", name_,
           format_bytes(static_cast<double>(bytes)));
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    use_.in_use -= size;
    throw;
  }
  return address;
}

bool Pool::make_room(FunctionRef<bool()> attempt) {
  if (attempt()) return true;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    trim_all();
    if (attempt()) return true;
  } while (evict_one());
  return false;
}

void Pool::give_back(Address address, Index bytes) noexcept {
  const Index size = std::min(block_size(bytes), capacity_);
  const std::scoped_lock lock(mutex_);
  free_by_size_[size].push_back(address);
  use_.in_use -= size;
  use_.cached += size;
}

void Pool::trim_to(Index cached_bytes) {
  std::vector<Address> unwanted;
  {
    const std::scoped_lock lock(mutex_);
    for (auto it = free_by_size_.rbegin(); it != free_by_size_.rend() && use_.cached > cached_bytes;
         ++it) {
      auto& [size, blocks] = *it;
      for (; !blocks.empty() && use_.cached > cached_bytes; use_.cached -= size) {
        unwanted.push_back(blocks.back());
        blocks.pop_back();
      }
    }
  }
  for (const Address address : unwanted) release(address);
}

// Partitions of a GPU draw on one memory, and so do the CPU and emulated devices.
void Pool::trim_all() {
  std::unique_lock lock(all_pools().mutex);
  const std::vector<Pool*> pools = all_pools().pools;
  lock.unlock();
  for (Pool* pool : pools) pool->trim_to(0);
}

void Pool::refuse(Index bytes) const {
  const auto text = [](Index n) { return format_bytes(static_cast<double>(n)); };
  fail(Error::Kind::memory, "out of memory on {}: {} more is needed, and {} of {} is in use", name_,
       text(bytes), text(use().in_use), text(capacity_));
}

}  // namespace abreast::detail
