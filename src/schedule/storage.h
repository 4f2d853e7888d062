#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "devices/memory.h"
#include "support/range.h"
#include "support/spin_lock.h"

namespace abreast::detail {

/// A run of bytes, and which ranges of it are up to date in which memory.
///
/// A step first `reserve`s room on its devices. It then `claim`s the bytes that it touches, and
/// only under that claim may it `fetch` them, use their addresses and `commit` what it wrote.
class Storage {
 public:
  /// The bytes that one step reads and writes.
  struct Claim {
    Range reads;
    Range writes;

    bool operator==(const Claim&) const = default;
  };

  explicit Storage(Index bytes) : bytes_(bytes) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() = default;

  Index bytes() const { return bytes_; }

  /// Makes the caller's memory the copy in that place. Only for a storage that is still unused.
  void adopt(Location data, std::shared_ptr<const void> owner);

  /// Makes room for a range. The caller must hold no claim, for this may wait for all others.
  void reserve(Memory& memory, Range range);

  /// Waits until no other claim conflicts. Several storages are claimed in order of address.
  void claim(const Claim& claim);
  void release(const Claim& claim);

  /// Where byte 0 would lie in a memory in which a range is reserved.
  Location origin(Memory& memory);
  /// Brings a range up to date in a memory, and returns the number of bytes that it moved.
  Index fetch(Memory& memory, Range range);
  /// Notes that a range was written in a memory, which makes all other copies stale.
  void commit(Memory& memory, Range range);

  /// Notes that foreign code may have changed what one memory holds of a range.
  void distrust_other_copies(Memory& memory, Range range);

  /// How much of a range is up to date in a memory.
  Index valid_bytes(const Memory& memory, Range range);
  /// How much `reserve` would have to allocate.
  Index bytes_to_reserve(const Memory& memory, Range range);
  SmallVector<Memory*, 2> memories();

  /// Frees all memory, once nothing can read the storage again.
  void discard();

 private:
  struct Replica {
    Location origin;
    Range extent;
    Buffer buffer = {};
    RangeSet valid = {};
    bool being_filled = false;
  };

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

  // Guards all below, and is not held during a transfer. Replicas are added and moved only under a
  // claim on everything, so under any other claim their addresses hold.
  SpinLock mutex_;
  bool has_waiters_ = false;
  std::atomic<unsigned> changes_ = 0;
  SmallVector<Replica, 1> replicas_;
  SmallVector<Claim, 1> claims_;
};

}  // namespace abreast::detail
