#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <vector>

#include "abreast/detail/op.h"
#include "devices/ranks.h"
#include "devices/task.h"

namespace abreast::detail {

/// One device's handle on the devices that run a cooperative step with it.
///
/// Every member makes the same calls in the same order. A call waits until the other members'
/// threads have made it too, but not for their devices: the copies go into the devices' queues.
/// Members may be in other processes. The first one here then carries the messages of all.
class Team {
 public:
  /// What the members of one step share.
  class Meeting {
   public:
    /// Takes the rows of each member.
    explicit Meeting(std::vector<Range> rows) : rows_(std::move(rows)), offers_(rows_.size()) {}

    /// For a team that spans ranks, which have those `members`. Its members have no rows.
    Meeting(Ranks& ranks, std::span<const Range> members, std::string_view call)
        : offers_(members[ranks.rank()].size()), ranks_(&ranks), members_(members), call_(call) {}

    /// Makes all calls throw, so that no member waits for one that has failed.
    void abandon();

   private:
    friend class Team;
    struct Offer {
      Location start;
      std::span<const Range> parts;  ///< the bytes meant for each member
    };

    void wait_for_all();
    Range here() const {
      return ranks_ != nullptr ? members_[ranks_->rank()] : Range{0, std::ssize(offers_)};
    }
    void trade_with_ranks();

    const std::vector<Range> rows_;
    std::vector<Offer> offers_;  // each is written by its member, between two meetings of all
    Ranks* ranks_ = nullptr;
    std::span<const Range> members_;
    std::string_view call_;
    Buffer arrivals_;                   // from other ranks, in the latest call
    std::vector<Range> arrived_parts_;  // by sender, and then by member here
    std::mutex mutex_;                  // guards all below
    std::condition_variable changed_;
    std::size_t arrived_ = 0;
    std::atomic<std::size_t> round_ = 0;  // also read without it
    bool abandoned_ = false;
  };

  struct Received {
    Buffer buffer;                  ///< the parts one after another, in the order of the members
    std::vector<Index> bytes_from;  ///< the size of each
  };

  /// `seat` counts the members in this process.
  Team(Meeting& meeting, std::size_t seat, Device& device)
      : meeting_(meeting), seat_(seat), device_(device) {}

  std::size_t seat() const { return seat_; }
  std::size_t rank() const { return meeting_.here().begin + seat_; }
  std::size_t size() const {
    return meeting_.ranks_ != nullptr ? meeting_.members_.back().end : meeting_.offers_.size();
  }
  /// They follow each other, in the order of the members.
  Range rows_of(std::size_t member) const { return meeting_.rows_[member]; }
  /// From other members, so far.
  Index bytes_received() const { return bytes_received_; }

  /// Sends the first `bytes_to[0]` bytes at `data` to member 0, the next to member 1, and so on.
  Received all_to_all(Location data, std::span<const Index> bytes_to);

  /// Replaces `count` elements by their combination over the members, the same bits for each.
  void all_reduce(Location data, Index count, DType dtype, Op op);

  /// The bytes that each member gives, in the order of the members.
  Buffer all_gather(Location data, Index bytes);
  /// The same in host memory.
  std::vector<std::byte> all_gather(std::span<const std::byte> bytes);

 private:
  Received exchange(Location data, std::span<const Range> parts, Memory& into);

  Meeting& meeting_;
  std::size_t seat_;
  Device& device_;
  Index bytes_received_ = 0;
};

}  // namespace abreast::detail
