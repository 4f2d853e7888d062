#pragma once

#include <cuda.h>

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/memory.h"
#include "support/units.h"

// A GPU copies only from and to pinned host memory. The driver's own way through it uses one
// thread, reaches a fifth of the link's speed, and may wait for the stream.
namespace abreast::detail {

/// Pinned memory, and an event for when the GPU is done with it.
struct PinnedSlot {
  /// The event is of the current context.
  explicit PinnedSlot(Index bytes);
  PinnedSlot(const PinnedSlot&) = delete;
  PinnedSlot& operator=(const PinnedSlot&) = delete;
  ~PinnedSlot();

  std::byte* data = nullptr;
  CUevent done = nullptr;
};

/// Queues small uploads in a device's own stream, without waiting. It does no locking.
class Outbox {
 public:
  static constexpr Index most_bytes = 256 * KiB;

  void upload(Address to, const void* from, Index bytes, CUstream stream);

 private:
  static constexpr Index slot_bytes = 4 * most_bytes;

  std::array<PinnedSlot, 2> slots_ = {PinnedSlot(slot_bytes), PinnedSlot(slot_bytes)};
  std::size_t current_ = 0;
  Index filled_ = 0;
};

/// Large copies of one card, on several threads and streams, so that they overlap each other and
/// its kernels. Each starts after an event, and is finished when it returns.
class Staging {
 public:
  explicit Staging(CUcontext primary);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  void upload(Address to, const void* from, Index bytes, CUevent after);
  void download(void* to, Address from, Index bytes, CUevent after);

 private:
  struct Lane;
  class Chunks;

  std::unique_ptr<Lane> take_lane();
  void on_lanes(Index bytes, CUevent after, FunctionRef<void(Lane&, Chunks&)> copy);

  CUcontext primary_;
  std::mutex mutex_;  // guards `idle_`
  std::condition_variable lane_is_idle_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace abreast::detail
