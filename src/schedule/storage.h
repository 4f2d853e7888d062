#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "devices/task.h"
#include "schedule/hints.h"
#include "support/range.h"
#include "support/spin_lock.h"

namespace abreast::detail {

/// A run of bytes, and which ranges of it are up to date in which memory.
///
/// A step first `pin`s it and `reserve`s room on its devices. It then `claim`s the bytes that it
/// touches, and only under that claim may it `fetch` them, use their addresses and `commit` what it
/// wrote. What is virtual, a `Bundle` passes on to its members.
class Storage : Tenant {
 public:
  /// The bytes that one step reads and writes.
  struct Claim {
    Range reads;
    Range writes;

    bool operator==(const Claim&) const = default;
  };

  struct Claimed {
    Storage* storage;
    Claim claim;
  };
  using ClaimList = SmallVector<Claimed, 4>;

  enum class Sources : std::uint8_t { any, devices_only };

  explicit Storage(Index bytes) : bytes_(bytes) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() {
    if (was_tenant_) end_leases();
  }

  Index bytes() const { return bytes_; }
  /// If not, it has no `origin`, and its bytes cannot be copied as one.
  virtual bool is_contiguous() const { return true; }
  virtual Hints& hints() { return hints_; }

  /// The memory in which foreign code holds a pointer to it, if any.
  Memory* home() const { return home_.load(std::memory_order_relaxed); }
  void set_home(Memory* home) { home_ = home; }

  /// Makes the caller's memory the copy in that place. Only for a storage that is still unused.
  void adopt(Location data, std::shared_ptr<const void> owner);

  /// While it is pinned, it is evicted from nowhere.
  virtual void pin() { ++pins_; }
  virtual void unpin() { --pins_; }
  /// Gives up its room in a device's memory, unless that is needed by others than the caller.
  virtual void evict(Memory& memory, int own_pins);

  /// Makes room for a range. The caller must hold no claim, for this may wait for all others.
  virtual void reserve(Memory& memory, Range range);

  /// Adds to a list what has to be claimed for some bytes.
  virtual void list_claims(Range range, bool writes, ClaimList& list);
  /// Waits until no other claim conflicts. Several storages are claimed in order of address.
  void claim(const Claim& claim);
  void release(const Claim& claim);

  /// Where byte 0 would lie in a memory in which a range is reserved.
  Location origin(Memory& memory);
  /// What a task is given to reach such a range.
  virtual Argument argument(Memory& memory, const Layout& layout, Range /*range*/) {
    return {&layout, origin(memory)};
  }
  /// Brings a range up to date in a memory, and returns the number of bytes that it moved.
  /// Throws if some were only on a device that has failed.
  virtual Index fetch(Memory& memory, Range range, Sources sources);
  /// Notes that a range was written in a memory, which makes all other copies stale.
  virtual void commit(Memory& memory, Range range, bool also_on_host);
  /// Whether some of a range was only on a device that has failed.
  bool has_lost(Range range);
  /// Throws as `fetch` would.
  virtual void require_not_lost(Range range);

  /// Notes that foreign code may have changed what one memory holds of a range.
  void distrust_other_copies(Memory& memory, Range range);

  /// How much of a range is up to date in a memory.
  virtual Index valid_bytes(const Memory& memory, Range range);
  /// How much `reserve` would have to allocate.
  virtual Index bytes_to_reserve(const Memory& memory, Range range);
  Index bytes_reserved(const Memory& memory);
  /// Those that have some of its bytes, and have not failed.
  virtual SmallVector<Memory*, 2> memories();

  /// Frees all memory, once nothing can read the storage again.
  virtual void discard();

 private:
  struct Replica {
    Location origin;
    Range extent;
    Buffer buffer = {};
    RangeSet valid = {};
    Memory::Lease lease = {};
    bool being_filled = false;
    bool used_lately = false;
  };
  using Pieces = SmallVector<std::pair<Location, Range>, 4>;

  bool agrees_to_leave(const Memory& memory) final;
  void leave(Memory& memory) final;
  bool may_leave(const Memory& memory, int own_pins) const;
  void end_leases();
  void move_out(Memory& memory);
  Pieces find_sources(RangeSet missing, Sources sources);

  Replica* find(const Memory& memory);
  Range extent_for(const Replica* replica, const Memory& memory, Range range) const;
  void grow(Memory& memory, Range range);
  template <class Condition>
  void wait_until(std::unique_lock<SpinLock>& lock, Condition holds);
  void announce_change();
  void wait_for_claim(std::unique_lock<SpinLock>& lock, const Claim& claim);
  void drop_claim(const Claim& claim);

  const Index bytes_;
  std::shared_ptr<const void> owner_;
  Hints hints_;
  std::atomic<Memory*> home_ = nullptr;
  std::atomic<int> pins_ = 0;

  // Guards all below, and is not held during a fetch. Replicas are added, moved and evicted only
  // while no step has a claim, so under a claim their addresses hold.
  SpinLock mutex_;
  bool has_waiters_ = false;
  bool was_tenant_ = false;
  std::atomic<unsigned> changes_ = 0;
  SmallVector<Replica, 1> replicas_;
  SmallVector<Claim, 1> claims_;
};

}  // namespace abreast::detail
