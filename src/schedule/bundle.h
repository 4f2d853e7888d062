#pragma once

#include <vector>

#include "schedule/storage.h"

namespace abreast::detail {

/// Equally long ranges of other storages, seen as one storage in which they follow each other. So
/// the scheduler takes a batch whose arrays lie apart for a step like any other. It is asked only
/// about whole members.
class Bundle final : public Storage {
 public:
  struct Member {
    Storage* storage = nullptr;
    Index first_byte = 0;
    bool dead = false;  ///< after the step

    bool operator==(const Member&) const = default;
  };

  Bundle(std::vector<Member> members, Index bytes_each);

  std::vector<Member>& members() { return members_; }

  bool is_contiguous() const override { return false; }
  Hints& hints() override { return members_[0].storage->hints(); }
  void pin() override;
  void unpin() override;
  void evict(Memory& memory, int own_pins) override;
  void reserve(Memory& memory, Range range) override;
  void list_claims(Range range, bool writes, ClaimList& list) override;
  Argument argument(Memory& memory, const Layout& layout, Range range) override;
  Index fetch(Memory& memory, Range range, Sources sources) override;
  void commit(Memory& memory, Range range, bool also_on_host) override;
  void require_not_lost(Range range) override;
  Index valid_bytes(const Memory& memory, Range range) override;
  Index bytes_to_reserve(const Memory& memory, Range range) override;
  SmallVector<Memory*, 2> memories() override;
  /// Only the members that are dead.
  void discard() override;

 private:
  /// Calls `action(storage, bytes)` for the members in a range.
  template <class Action>
  void for_each(Range range, Action action) const;

  std::vector<Member> members_;
  Index bytes_each_;
  std::vector<Address> addresses_;  // each in the memory of the share that has the member
};

}  // namespace abreast::detail
