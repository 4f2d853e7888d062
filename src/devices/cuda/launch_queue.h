#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "abreast/shape.h"

namespace abreast::detail {

struct Grid {
  Index blocks = 1;
  int threads = 1;  ///< of a block
  Index rows = 1;   ///< of that many blocks each
  int shared_bytes = 0;
};

/// Starts kernels that have one parameter, in the order of a stream. In a long run of them, they
/// are held back and started several at a time as a CUDA graph: putting a kernel into the node of a
/// graph takes the host much less time than launching it. Any thread may use it, in the stream's
/// context.
class LaunchQueue {
 public:
  LaunchQueue(CUstream stream, bool uses_graph) : stream_(stream), uses_graph_(uses_graph) {}

  void add(CUfunction function, const Grid& grid, std::span<const std::int64_t> parameter);
  /// Starts all that was held back. This must come before any other use of the stream.
  void submit();
  bool holds_some() const { return holds_some_; }
  /// The stream is idle, so the next few kernels had better start at once.
  void note_wait() { since_wait_ = 0; }

 private:
  static constexpr std::size_t graph_length = 8;

  struct Held {
    CUfunction function = nullptr;
    Grid grid;
    std::vector<std::int64_t> parameter;
  };

  void launch(CUfunction function, const Grid& grid, const std::int64_t* parameter) const;
  void launch_graph();
  void launch_held();

  CUstream stream_;
  std::atomic<bool> holds_some_ = false;  // until they are in the stream
  std::atomic<std::size_t> since_wait_ = 0;

  std::mutex mutex_;  // guards all below; no other lock is taken under it
  bool uses_graph_;
  std::array<Held, graph_length> held_;
  std::size_t count_ = 0;

  // They last as long as the device.
  CUgraph graph_ = nullptr;
  CUgraphExec instance_ = nullptr;
  std::array<CUgraphNode, graph_length> nodes_ = {};
};

}  // namespace abreast::detail
