#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "abreast/shape.h"
#include "support/function_ref.h"

namespace abreast::detail {

/// An address in some device's memory. Only that device may follow it.
using Address = std::uintptr_t;

/// Keeps freed blocks for reuse, because fresh memory is slow: a page fault for each page on the
/// host, and a wait for all running work on a GPU. A pool lives until the process ends.
class Pool {
 public:
  struct Use {
    Index in_use = 0;
    Index peak = 0;
    Index cached = 0;
  };

  Pool(std::string name, Index capacity);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  virtual ~Pool() = default;

  const std::string& name() const { return name_; }
  Index capacity() const { return capacity_; }
  Use use() const;
  void reset_peak();

  /// Throws if there is no room even after `make_room` has done all that it can.
  Address take(Index bytes);
  void give_back(Address address, Index bytes) noexcept;

  /// Repeats `attempt` until it succeeds, freeing more memory each time: first what all pools keep,
  /// then arrays that can live elsewhere. Also for memory that a library allocates by itself.
  bool make_room(FunctionRef<bool()> attempt);

  /// Runs work whose memory is to leave no trace in `use()`.
  void off_the_books(FunctionRef<void()> work);

 protected:
  /// Returns 0 if there is no room.
  virtual Address acquire(Index bytes) = 0;
  virtual void release(Address address) noexcept = 0;
  /// Has one block that is in use given back, if that can be done.
  virtual bool evict_one() = 0;

 private:
  void enlist();
  /// A kept block, or 0 if there is room for a new one.
  std::optional<Address> try_to_book(Index size);
  void trim_to_slack();
  static void trim_all();
  void trim_to(Index cached_bytes);
  [[noreturn]] void refuse(Index bytes) const;

  const std::string name_;
  const Index capacity_;
  std::once_flag enlisted_;

  mutable std::mutex mutex_;  // guards all below
  std::map<Index, std::vector<Address>> free_by_size_;
  Use use_;
  Index highest_use_ = 0;
};

}  // namespace abreast::detail
