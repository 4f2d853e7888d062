#include "devices/cuda/cuda_device.h"

#include <numeric>
#include <vector>

#include "devices/cuda/compiler.h"
#include "devices/cuda/kernel_source.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

void run_kernel(const Kernel& kernel, const Launch& launch) {
  GpuCall call(kernel, launch);
  const CudaDevice::Turn turn(launch);
  CUfunction function = turn.function(call.key(), [&] { return call.source(); }, launch.compiles);
  const auto start = [&] {
    turn.launch(function, call.blocks(), GpuCall::threads_per_block, call.words().data());
  };
  const Range contested = call.contested();
  if (contested.empty()) return start();
  const Index most = std::min(contested.size(), 256 * MiB / call.vote_bytes());
  const Buffer votes = launch.device.memory().allocate(most * call.vote_bytes());
  // Clearing one vote here and there costs as much as clearing a hundred side by side.
  const bool clears_all = contested.size() < 64 * call.blocks() * GpuCall::threads_per_block;
  for (Index part = 0; part * most < contested.size(); ++part) {
    if (clears_all)
      check(cuMemsetD8Async(votes.address(), 0, votes.bytes(), turn.stream()), "fill memory");
    for (int pass = clears_all ? 1 : 0; pass < 3; ++pass) {
      call.prepare_vote(contested.piece(part, most), votes.address(), pass);
      start();
    }
  }
}

[[maybe_unused]] const bool registered = kernel_runners.add(DeviceKind::cuda, run_kernel);

}  // namespace

CudaDevice::Turn::Turn(CudaDevice& device)
    : device_(device),
      primary_(device.setup_.primary),
      lock_(device.mutex_),
      own_(device.setup_.partition.context) {}

int CudaDevice::Turn::partition_sms() const {
  const Setup& setup = device_.setup_;
  return setup.partition.context == setup.primary ? 0 : setup.partition.sms;
}

void CudaDevice::Turn::await_library_setup() {
  check(cuStreamSynchronize(nullptr), "set up a library");
  check(cuCtxSynchronize(), "set up a library");
}

CUfunction CudaDevice::Turn::function(const std::string& key, FunctionRef<std::string()> source,
                                      std::int64_t* compiles) const {
  CUfunction& function = device_.functions_[key];
  if (function == nullptr) {
    const std::string code = compile_for_gpu(source(), device_.setup_.architecture, compiles);
    CUmodule module = nullptr;
    CUresult result = CUDA_SUCCESS;
    retry_after_trimming([&] {
      result = cuModuleLoadData(&module, code.data());
      return result != CUDA_ERROR_OUT_OF_MEMORY;
    });
    check(result, "load a kernel");
    check(cuModuleGetFunction(&function, module, "run"), "load a kernel");
  }
  return function;
}

void CudaDevice::Turn::launch(CUfunction function, Index blocks, int threads,
                              const void* parameter) const {
  void* parameters[] = {const_cast<void*>(parameter)};
  check(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream(), parameters, nullptr),
        "launch a kernel");
}

CudaDevice::CudaDevice(const std::string& name, const Speeds& speeds, const Setup& setup)
    : Device(name, DeviceKind::cuda, speeds), Memory(name, setup.memory), setup_(setup) {
  const Turn turn(*this);
  check(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
  check(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING), "make an event");
}

Address CudaDevice::acquire(Index bytes) {
  const CurrentContext context(setup_.primary);
  CUdeviceptr address = 0;
  const CUresult result = cuMemAlloc(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return 0;
  check(result, "allocate memory");
  return address;
}

// An error here means that the context is lost, which the next real call reports.
void CudaDevice::release(Address address) noexcept {
  if (gpus_lost_in_fork() || cuCtxPushCurrent(setup_.primary) != CUDA_SUCCESS) return;
  cuStreamSynchronize(stream_);
  cuMemFree(address);
  cuCtxPopCurrent(nullptr);
}

// The driver does not promise to be done with the host's bytes any earlier.
void CudaDevice::upload(Address to, const void* from, Index bytes) {
  {
    const Turn turn(*this);
    check(cuMemcpyHtoDAsync(to, from, bytes, stream_), "copy to the GPU");
  }
  synchronize();
}

void CudaDevice::download(void* to, Address from, Index bytes) {
  {
    const Turn turn(*this);
    check(cuMemcpyDtoHAsync(to, from, bytes, stream_), "copy from the GPU");
  }
  synchronize();
}

void CudaDevice::poison(Address address, Index bytes) {
  if (gpus_lost_in_fork()) return;
  const Turn turn(*this);
  check(cuMemsetD8Async(address, 0xff, bytes, stream_), "fill memory");
}

void CudaDevice::synchronize() {
  // A forked child has started no work here. Reading what only the GPU holds is still an error.
  if (gpus_lost_in_fork()) return;
  const CurrentContext context(setup_.primary);
  check(cuStreamSynchronize(stream_), "finish its work");
}

// As for `release`, the next real call reports an error.
void CudaDevice::await_foreign_work() noexcept {
  if (gpus_lost_in_fork() || cuCtxPushCurrent(setup_.primary) != CUDA_SUCCESS) return;
  cuCtxSynchronize();
  cuCtxPopCurrent(nullptr);
}

// If another thread records the event again in between, this only waits for a little more.
void CudaDevice::follow(CudaDevice& other) {
  {
    const Turn turn(other);
    check(cuEventRecord(other.event_, other.stream_), "record an event");
  }
  const Turn turn(*this);
  check(cuStreamWaitEvent(stream_, other.event_, 0), "wait for an event");
}

void CudaDevice::copy_from_peer(Address to, CudaDevice& peer, Address from, Index bytes) {
  if (&peer != this) follow(peer);
  {
    const Turn turn(*this);
    check(peer.setup_.card == setup_.card
              ? cuMemcpyDtoDAsync(to, from, bytes, stream_)
              : cuMemcpyPeerAsync(to, setup_.primary, from, peer.setup_.primary, bytes, stream_),
          "copy between GPUs");
  }
  // The peer must not overwrite the bytes before they are read.
  if (&peer != this) peer.follow(*this);
}

// Peer copies have been known to report success and deliver nothing.
bool CudaDevice::link_works(CudaDevice& peer) {
  const CurrentContext context(setup_.primary);
  const std::scoped_lock lock(links_mutex_);
  if (const auto known = links_.find(&peer); known != links_.end()) return known->second;
  // Where this fails, the driver passes the copies through the host.
  if (peer.setup_.card != setup_.card) cuCtxEnablePeerAccess(peer.setup_.primary, 0);

  std::vector<int> pattern(KiB);
  std::iota(pattern.begin(), pattern.end(), 1);
  std::vector<int> arrived(pattern.size());
  const Buffer from = peer.allocate(KiB * sizeof(int));
  const Buffer to = allocate(from.bytes());
  peer.upload(from.address(), pattern.data(), from.bytes());
  poison(to.address(), to.bytes());
  copy_from_peer(to.address(), peer, from.address(), to.bytes());
  download(arrived.data(), to.address(), to.bytes());
  return links_[&peer] = arrived == pattern;
}

bool CudaDevice::copy_directly(Address to, Memory& source, Address from, Index bytes) {
  auto* peer = dynamic_cast<CudaDevice*>(&source);
  if (peer == nullptr || (peer != this && !link_works(*peer))) return false;
  copy_from_peer(to, *peer, from, bytes);
  return true;
}

}  // namespace abreast::detail
