#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "schedule/storage.h"

namespace abreast::detail {

/// Numbers the storages of some nodes in the order of their first use, and finds those to which
/// nothing else refers. Another thread may drop an array at any time, so all that depends on this
/// asks one such table.
class StorageNumbers {
 public:
  /// Starts afresh, for at most so many references.
  void reset(std::size_t references) {
    entries_.clear();
    table_.assign(std::bit_ceil(2 * references + 1), vacant);
  }

  /// Returns its number.
  std::size_t count_reference(const std::shared_ptr<Storage>& storage) {
    std::uint32_t& number = table_[place_of(storage.get())];
    if (number == vacant) {
      number = static_cast<std::uint32_t>(entries_.size());
      entries_.push_back({storage.get(), storage.use_count()});
    }
    --entries_[number].other_references;
    return number;
  }

  std::size_t size() const { return entries_.size(); }
  Storage* operator[](std::size_t number) const { return entries_[number].storage; }
  bool is_private(std::size_t number) const { return entries_[number].other_references == 0; }

  std::optional<std::size_t> find(const Storage* storage) const {
    const std::uint32_t number = table_[place_of(storage)];
    return number != vacant ? std::optional<std::size_t>(number) : std::nullopt;
  }
  /// Of one that is known to be there.
  std::size_t of(const Storage* storage) const { return table_[place_of(storage)]; }

 private:
  static constexpr std::uint32_t vacant = ~0U;

  struct Entry {
    Storage* storage;
    long other_references;
  };

  // This is asked several times for each call, so it allocates nothing, unlike a standard map.
  std::size_t place_of(const Storage* storage) const {
    const std::size_t mask = table_.size() - 1;
    std::size_t place = reinterpret_cast<std::uintptr_t>(storage) * 0x9e3779b97f4a7c15 >> 40 & mask;
    while (table_[place] != vacant && entries_[table_[place]].storage != storage)
      place = (place + 1) & mask;
    return place;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> table_;
};

}  // namespace abreast::detail
