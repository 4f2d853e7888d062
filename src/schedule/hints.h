#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace abreast::detail {

/// What the past says about the future of a storage. It steers only where steps run, so threads
/// may overwrite each other's changes.
///
/// *Credit* is the part of a move that the time lost by not moving would have paid for. It grows
/// with each step that would have been quicker elsewhere, and passes on to that step's results. So
/// data that is used again and again moves once, and data that is new each time never does.
class Hints {
 public:
  /// Threads that are about to read most of it on the host.
  std::atomic<int> host_readers = 0;
  /// The form of the step that wrote it last, if that was placed with care; else 0.
  std::atomic<std::uint64_t> maker = 0;
  /// Whether that form wants to hear where the next reader would like it.
  std::atomic<bool> maker_asks = false;

  /// For a report: the end of a chain of steps, each of which has read what the one before wrote.
  struct Link {
    std::atomic<std::uint32_t> report = 0;
    std::atomic<std::uint32_t> length = 0;
    std::atomic<std::int64_t> offset = 0;  ///< of the elements that were written last
  } link;

  /// Grows with each step that is placed with care.
  static inline std::atomic<std::uint64_t> clock = 1;

  void note_write() { written_at_.store(clock.load(relaxed), relaxed); }
  bool written_after(std::uint64_t time) const { return written_at_.load(relaxed) > time; }

  /// Credit counts only in a later `era` than that in which it was earned. Within one, the steps to
  /// come are known, and time lost earlier says nothing about them.
  float credit(std::uint32_t era) const {
    return ripe_.load(relaxed) + (era != era_.load(relaxed) ? unripe_.load(relaxed) : 0);
  }
  float all_credit() const { return ripe_.load(relaxed) + unripe_.load(relaxed); }

  void set_credit(float ripe, float all, std::uint32_t era) {
    ripe_.store(ripe, relaxed);
    unripe_.store(std::max(all - ripe, 0.0F), relaxed);
    era_.store(era, relaxed);
  }
  void clear_credit() { set_credit(0, 0, 0); }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::atomic<std::uint64_t> written_at_ = 0;
  std::atomic<float> ripe_ = 0;
  std::atomic<float> unripe_ = 0;
  std::atomic<std::uint32_t> era_ = 0;
};

}  // namespace abreast::detail
