#pragma once

#include "schedule/forecast.h"

namespace abreast::detail {

/// Room for the shares of a step, which no other step takes away while it lives.
class Room {
 public:
  /// A device has no room for its share, even if that is streamed.
  struct Refusal : Error {
    Refusal(const Error& cause, const Device* refusing) : Error(cause), device(refusing) {}
    const Device* device;
  };

  /// Evicts other arrays where it must, and marks as streamed the shares that get no room even so.
  /// It passes over devices that have failed.
  Room(const Step& step, Shares& shares, const Destinations& destinations);
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room();

 private:
  /// Returns false if that takes evicting the step's own arrays, or streaming, and it is not
  /// `alone`.
  bool make_for_all(Shares& shares, bool alone);
  void make_for(Share& share) const;
  void reserve(const Share& share) const;
  bool try_to_reserve(const Share& share) const;
  void reserve_or_explain(const Share& share) const;
  void evict_own_arrays(Memory& memory) const;
  void enter(bool alone);
  void leave();

  const Step& step_;
  SmallVector<Memory*, 4> memories_;  // all but the host's, in the order of their addresses
  bool alone_ = false;
};

}  // namespace abreast::detail
