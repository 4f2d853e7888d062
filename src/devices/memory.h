#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "devices/pool.h"
#include "support/range.h"

namespace abreast::detail {

class Buffer;

/// One address space. Its operations take effect in the order of the calls, and in order with the
/// work of its device. Host memory given to a call is free for reuse when the call returns.
class Memory : public Pool {
 public:
  using Pool::Pool;

  Buffer allocate(Index bytes);

  virtual void upload(Address to, const void* from, Index bytes) = 0;
  virtual void download(void* to, Address from, Index bytes) = 0;
  /// Copies from this memory or a peer, not by way of the host. False if there is no such route.
  virtual bool copy_directly(Address to, Memory& source, Address from, Index bytes) = 0;
  /// Sets all bits, which reads as NaN, so that a use of stale data shows.
  virtual void poison(Address address, Index bytes) = 0;
  /// Waits for all that was asked of this memory and its device.
  virtual void synchronize() {}

  /// The number of the GPU that it is on, if any.
  virtual std::optional<int> gpu() const { return std::nullopt; }
  /// Waits for all that other libraries have started on that GPU.
  virtual void await_foreign_work() noexcept {}
};

/// Memory that the CPU can address: the host's own, or that of an emulated device.
class HeapMemory : public Memory {
 public:
  using Memory::Memory;

  void upload(Address to, const void* from, Index bytes) override;
  void download(void* to, Address from, Index bytes) override;
  bool copy_directly(Address to, Memory& source, Address from, Index bytes) override;
  void poison(Address address, Index bytes) override;

 private:
  Address acquire(Index bytes) override;
  void release(Address address) noexcept override;
};

Memory& host_memory();

template <class T = std::byte>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// A place in a memory.
struct Location {
  Memory* memory = nullptr;
  Address address = 0;

  Location operator+(Index bytes) const { return {memory, address + bytes}; }
};

inline Location on_host(const void* pointer) {
  return {&host_memory(), reinterpret_cast<Address>(pointer)};
}

/// Between any two memories, through the host where there is no direct route.
void copy_bytes(Location to, Location from, Index bytes);

/// Owns a block of a memory.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Memory& memory, Index bytes) : start_{&memory, memory.take(bytes)}, bytes_(bytes) {}
  Buffer(Buffer&& other) noexcept : start_(std::exchange(other.start_, {})), bytes_(other.bytes_) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Buffer() {
    if (start_.memory != nullptr) start_.memory->give_back(start_.address, bytes_);
  }

  Location start() const { return start_; }
  Address address() const { return start_.address; }
  Index bytes() const { return bytes_; }

 private:
  Location start_;
  Index bytes_ = 0;
};

}  // namespace abreast::detail
