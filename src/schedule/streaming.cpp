#include "schedule/streaming.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "abreast/error.h"
#include "devices/cpu/thread_pool.h"
#include "support/settings.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

class Stream {
 public:
  Stream(const Step& step, const Share& share, std::span<const Argument> arguments,
         StreamProgress& progress)
      : step_(step), device_(*share.device), arguments_(arguments), progress_(progress) {}

  void run(Range rows) {
    const Memory& memory = device_.memory();
    const Task& task = *step_.task;
    Index room = memory.capacity();
    Index passing = 1;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const Use& use = step_.uses[i];
      if (passes(i)) passing += use.bytes(rows).size();
      if (!passes(i) && use.storage != nullptr) room -= use.bytes(rows).size();
    }
    // Three quarters of the room are left for work space. A task that looks at all of its inputs
    // for any rows gets as few chunks as possible.
    Index lanes = copying_threads().available();
    const bool must_keep_order = settings().repeatable && step_.accumulates();
    if (!task.rows_divide_work() || must_keep_order) lanes = 1;
    const Index wanted = !task.rows_divide_work()     ? room
                         : task.runs_well_in_chunks() ? 32 * MiB
                                                      : 128 * MiB;
    const Index row_bytes = divide_up(passing, rows.size());
    Index length = std::max<Index>(std::min(wanted, room / 4 / lanes) / row_bytes, 1);
    lanes = std::clamp<Index>(room / 2 / (length * row_bytes), 1, lanes);

    // Work space, or another process, may take more than was expected.
    for (std::vector<Range> left = {rows}; !left.empty();) {
      left = run_chunks(left, length, lanes);
      length = divide_up(length, 2);
      lanes = divide_up(lanes, 2);
    }
  }

 private:
  /// Room on the device for some bytes of a storage.
  struct Window {
    Storage* storage;
    Range bytes;
    bool read;
    Buffer buffer = {};
    Location origin = {};
  };
  using Windows = SmallVector<Window, 4>;
  using Arguments = SmallVector<Argument, 6>;

  bool passes(std::size_t i) const {
    return step_.uses[i].storage != nullptr && arguments_[i].origin.memory == nullptr;
  }

  /// Returns the rows that found no memory.
  std::vector<Range> run_chunks(const std::vector<Range>& ranges, Index length, Index lanes) {
    std::vector<Range> chunks;
    for (const Range range : ranges) {
      for (Index i = 0; i * length < range.size(); ++i) chunks.push_back(range.piece(i, length));
    }
    std::vector<Range> left;
    std::atomic<std::size_t> next = 0;
    std::atomic<bool> stopped = false;
    copying_threads().for_each(lanes, [&](Index) {
      for (std::size_t i = next++; i < chunks.size(); i = next++) {
        try {
          if (!stopped && run_chunk(chunks[i], /*may_give_up=*/length > 1 || lanes > 1)) continue;
        } catch (...) {
          stopped = true;
          throw;
        }
        stopped = true;
        const std::scoped_lock lock(mutex_);
        left.push_back(chunks[i]);
      }
    });
    return left;
  }

  // Uses that overlap share a window, so that a write in place is one there too.
  Windows open_windows(Range rows) const {
    Windows windows;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (!passes(i)) continue;
      const Use& use = step_.uses[i];
      Window window = {use.storage, use.bytes(rows), use.needs_old_bytes()};
      for (std::size_t k = windows.size(); k-- > 0;) {
        if (windows[k].storage != use.storage || !windows[k].bytes.overlaps(window.bytes)) continue;
        window.bytes = window.bytes.hull(windows[k].bytes);
        window.read |= windows[k].read;
        windows.erase(k);
      }
      windows.push_back(std::move(window));
    }
    for (Window& window : windows) {
      // As in a replica, an element keeps its alignment.
      const Index first = window.bytes.begin - window.bytes.begin % 256;
      window.buffer = device_.memory().allocate(window.bytes.size() + 256);
      window.origin = window.buffer.start() + -first;
    }
    return windows;
  }

  bool run_chunk(Range rows, bool may_give_up) {
    Index bytes_moved = 0;
    const Preparation before = Preparation::so_far();
    Windows windows;
    Arguments arguments(arguments_.begin(), arguments_.end());
    try {
      windows = open_windows(rows);
      bytes_moved += fill(windows, rows, arguments);
      // The user's code counts on one launch at a time, and may have added to a partial sum before
      // it fails.
      std::unique_lock lock(launch_mutex_, std::defer_lock);
      if (step_.task->is_foreign()) lock.lock();
      try {
        device_.run(*step_.task, {device_, arguments, rows});
      } catch (const NoRoomToStart&) {
        throw;
      } catch (...) {
        may_give_up = may_give_up && !step_.task->is_foreign();
        throw;
      }
    } catch (const Error& error) {
      if (may_give_up && error.kind() == Error::Kind::memory) return false;
      throw;
    }
    bytes_moved += send_back(rows, arguments);
    const std::scoped_lock lock(mutex_);
    progress_.rows_done.add(rows);
    progress_.bytes_moved += bytes_moved;
    progress_.preparation += Preparation::so_far() - before;
    return true;
  }

  /// Copies the inputs in, and points the arguments to their windows.
  Index fill(const Windows& windows, Range rows, Arguments& arguments) const {
    Index moved = 0;
    for (const auto& [storage, bytes, read, buffer, origin] : windows) {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Use& use = step_.uses[i];
        if (passes(i) && use.storage == storage && bytes.contains(use.bytes(rows)))
          arguments[i].origin = origin;
      }
      if (!read) continue;
      copy_bytes(origin + bytes.begin, storage->origin(host_memory()) + bytes.begin, bytes.size());
      moved += bytes.size();
    }
    return moved;
  }

  Index send_back(Range rows, const Arguments& arguments) {
    Memory& memory = device_.memory();
    memory.require_alive();
    Index moved = 0;
    try {
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Use& use = step_.uses[i];
        if (!passes(i) || !use.writes()) continue;
        const Range bytes = use.bytes(rows);
        memory.download(pointer_to(use.storage->origin(host_memory()).address + bytes.begin),
                        arguments[i].origin.address + bytes.begin, bytes.size());
        moved += bytes.size();
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      progress_.is_torn = true;
      throw;
    }
    return moved;
  }

  const Step& step_;
  Device& device_;
  std::span<const Argument> arguments_;
  std::mutex launch_mutex_;
  std::mutex mutex_;  // guards `progress_`, and the list of rows that are left
  StreamProgress& progress_;
};

}  // namespace

void stream(const Step& step, const Share& share, std::span<const Argument> arguments,
            StreamProgress& progress) {
  Stream(step, share, arguments, progress).run(share.rows);
}

}  // namespace abreast::detail
