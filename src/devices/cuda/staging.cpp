#include "devices/cuda/staging.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "abreast/error.h"
#include "devices/cpu/thread_pool.h"
#include "devices/cpu/tile_loops.h"
#include "devices/cuda/driver.h"
#include "support/scope_exit.h"

namespace abreast::detail {
namespace {

constexpr std::string_view copying_in = "copy to the GPU";
constexpr std::string_view copying_out = "copy from the GPU";

/// With shorter chunks, the threads queue for the driver.
constexpr Index longest_chunk = 4 * MiB;
constexpr Index shortest_chunk = 128 * KiB;

}  // namespace

PinnedSlot::PinnedSlot(Index bytes) {
  check(cuMemAllocHost(reinterpret_cast<void**>(&data), bytes), "pin host memory");
  check(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING), "make an event");
}

PinnedSlot::~PinnedSlot() {
  cuEventDestroy(done);
  cuMemFreeHost(data);
}

void Outbox::upload(Address to, const void* from, Index bytes, CUstream stream) {
  if (filled_ + bytes > slot_bytes) {
    check(cuEventRecord(slots_[current_].done, stream), copying_in);
    current_ = 1 - current_;
    filled_ = 0;
    check(cuEventSynchronize(slots_[current_].done), copying_in);
  }
  std::byte* place = slots_[current_].data + filled_;
  filled_ += round_up(bytes, 64);
  std::memcpy(place, from, bytes);
  check(cuMemcpyHtoDAsync(to, place, bytes, stream), copying_in);
}

/// What one thread copies with: it fills or empties one slot while the GPU has the other.
struct Staging::Lane {
  Lane() { check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream"); }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { cuStreamDestroy(stream); }

  std::array<PinnedSlot, 2> slots = {PinnedSlot(longest_chunk), PinnedSlot(longest_chunk)};
  CUstream stream = nullptr;
};

/// Deals out the bytes of a copy.
class Staging::Chunks {
 public:
  Chunks(Index bytes, Index length) : all_{0, bytes}, length_(length) {}

  /// Empty once all are taken.
  Range take() { return all_.piece(next_++, length_); }

 private:
  Range all_;
  Index length_;
  std::atomic<Index> next_ = 0;
};

// With one lane made now, arrays can leave a card that is too full for another.
Staging::Staging(CUcontext primary) : primary_(primary) {
  const CurrentContext context(primary);
  idle_.push_back(std::make_unique<Lane>());
}

Staging::~Staging() = default;

std::unique_ptr<Staging::Lane> Staging::take_lane() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    try {
      return std::make_unique<Lane>();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::memory) throw;
    }
    lock.lock();
    lane_is_idle_.wait(lock, [&] { return !idle_.empty(); });
  }
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void Staging::on_lanes(Index bytes, CUevent after, FunctionRef<void(Lane&, Chunks&)> copy) {
  ThreadPool& threads = copying_threads();
  const Index lanes = std::clamp<Index>(bytes / (4 * shortest_chunk), 1, threads.available());
  Chunks chunks(bytes,
                std::clamp(round_up(bytes / (4 * lanes), 4 * KiB), shortest_chunk, longest_chunk));
  threads.for_each(lanes, [&](Index) {
    const CurrentContext context(primary_);
    std::unique_ptr<Lane> lane = take_lane();
    const ScopeExit give_back([&] {
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(lane));
      lane_is_idle_.notify_one();
    });
    check(cuStreamWaitEvent(lane->stream, after, 0), "wait for an event");
    copy(*lane, chunks);
  });
}

void Staging::upload(Address to, const void* from, Index bytes, CUevent after) {
  on_lanes(bytes, after, [&](Lane& lane, Chunks& chunks) {
    std::size_t turn = 0;
    for (Range chunk = chunks.take(); !chunk.empty(); chunk = chunks.take(), ++turn) {
      const PinnedSlot& slot = lane.slots[turn % 2];
      if (turn >= 2) check(cuEventSynchronize(slot.done), copying_in);
      std::memcpy(slot.data, static_cast<const std::byte*>(from) + chunk.begin, chunk.size());
      check(cuMemcpyHtoDAsync(to + chunk.begin, slot.data, chunk.size(), lane.stream), copying_in);
      check(cuEventRecord(slot.done, lane.stream), copying_in);
    }
    check(cuStreamSynchronize(lane.stream), copying_in);
  });
}

void Staging::download(void* to, Address from, Index bytes, CUevent after) {
  const TileLoops& loops = tile_loops();
  const bool fits_cache = bytes <= 4 * MiB;
  on_lanes(bytes, after, [&](Lane& lane, Chunks& chunks) {
    const auto request = [&](const PinnedSlot& slot) {
      const Range chunk = chunks.take();
      if (chunk.empty()) return chunk;
      check(cuMemcpyDtoHAsync(slot.data, from + chunk.begin, chunk.size(), lane.stream),
            copying_out);
      check(cuEventRecord(slot.done, lane.stream), copying_out);
      return chunk;
    };
    Range chunk = request(lane.slots[0]);
    for (std::size_t turn = 0; !chunk.empty(); ++turn) {
      const Range next = request(lane.slots[1 - turn % 2]);
      const PinnedSlot& slot = lane.slots[turn % 2];
      check(cuEventSynchronize(slot.done), copying_out);
      std::byte* place = static_cast<std::byte*>(to) + chunk.begin;
      if (fits_cache) {
        std::memcpy(place, slot.data, chunk.size());
      } else {
        loops.stream(place, slot.data, chunk.size());
      }
      chunk = next;
    }
    loops.finish_streaming();
  });
}

}  // namespace abreast::detail
