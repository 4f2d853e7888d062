#include "devices/cuda/launch_queue.h"

#include <utility>

#include "devices/cuda/driver.h"

namespace abreast::detail {
namespace {

constexpr std::string_view launching = "launch a kernel";

/// So many give the GPU work for the time in which the first graph is filled.
constexpr std::size_t launches_before_holding = 24;

}  // namespace

void LaunchQueue::add(CUfunction function, const Grid& grid,
                      std::span<const std::int64_t> parameter) {
  const std::scoped_lock lock(mutex_);
  if (!uses_graph_ || ++since_wait_ <= launches_before_holding) {
    launch_held();
    return launch(function, grid, parameter.data());
  }
  Held& held = held_[count_];
  held.function = function;
  held.grid = grid;
  held.parameter.assign(parameter.begin(), parameter.end());
  holds_some_ = true;
  if (++count_ == graph_length) launch_graph();
}

void LaunchQueue::submit() {
  if (!holds_some_) return;
  const std::scoped_lock lock(mutex_);
  launch_held();
}

void LaunchQueue::launch_held() {
  for (const Held& held : std::span(held_).first(std::exchange(count_, 0))) {
    launch(held.function, held.grid, held.parameter.data());
  }
  holds_some_ = false;
}

void LaunchQueue::launch(CUfunction function, const Grid& grid,
                         const std::int64_t* parameter) const {
  void* parameters[] = {const_cast<std::int64_t*>(parameter)};
  check(cuLaunchKernel(function, grid.blocks, grid.rows, 1, grid.threads, 1, 1, grid.shared_bytes,
                       stream_, parameters, nullptr),
        launching);
}

// A change to an instance does not touch its launches that are under way.
void LaunchQueue::launch_graph() {
  CUresult result = instance_ == nullptr ? cuGraphCreate(&graph_, 0) : CUDA_SUCCESS;
  for (std::size_t i = 0; i < graph_length && result == CUDA_SUCCESS; ++i) {
    auto& [function, grid, parameter] = held_[i];
    void* parameters[] = {parameter.data()};
    CUDA_KERNEL_NODE_PARAMS node = {};
    node.func = function;
    node.gridDimX = static_cast<unsigned>(grid.blocks);
    node.gridDimY = static_cast<unsigned>(grid.rows);
    node.blockDimX = grid.threads;
    node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
    node.sharedMemBytes = grid.shared_bytes;
    node.kernelParams = parameters;
    result = instance_ != nullptr
                 ? cuGraphExecKernelNodeSetParams(instance_, nodes_[i], &node)
                 : cuGraphAddKernelNode(&nodes_[i], graph_, i > 0 ? &nodes_[i - 1] : nullptr,
                                        i > 0 ? 1 : 0, &node);
  }
  if (result == CUDA_SUCCESS && instance_ == nullptr)
    result = cuGraphInstantiate(&instance_, graph_, 0);
  if (result == CUDA_SUCCESS) result = cuGraphLaunch(instance_, stream_);
  // A graph needs memory of its own. If the fault is the kernels' or the GPU's, they will show it.
  uses_graph_ = result == CUDA_SUCCESS;
  if (uses_graph_) count_ = 0;
  launch_held();
}

}  // namespace abreast::detail
