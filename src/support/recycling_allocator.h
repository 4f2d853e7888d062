#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "support/scope_exit.h"

namespace abreast::detail {

/// An allocator of single objects that keeps some freed ones for each thread. A long run of calls
/// frees thousands at once, which `malloc` would give back to the system and fault in again.
template <class T>
class RecyclingAllocator {
 public:
  using value_type = T;

  RecyclingAllocator() = default;
  template <class Other>
  RecyclingAllocator(const RecyclingAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    Spares& own = spares;
    if (count != 1 || own.first == nullptr) return std::allocator<T>().allocate(count);
    ++own.room;
    return reinterpret_cast<T*>(std::exchange(own.first, own.first->next));
  }

  void deallocate(T* block, std::size_t count) {
    Spares& own = spares;
    if (count != 1 || own.room == 0) return std::allocator<T>().deallocate(block, count);
    if (own.first == nullptr) free_at_thread_end();
    --own.room;
    own.first = ::new (static_cast<void*>(block)) Link{own.first};
  }

  bool operator==(const RecyclingAllocator&) const = default;

 private:
  struct Link {
    Link* next;
  };
  // It has no destructor, so it may be used after the thread's destructors have run.
  struct Spares {
    Link* first = nullptr;
    int room = 4096;
  };

  static void free_at_thread_end() {
    thread_local const ScopeExit farewell([] {
      while (spares.first != nullptr)
        std::allocator<T>().deallocate(RecyclingAllocator().allocate(1), 1);
      spares.room = 0;
    });
  }

  static inline thread_local constinit Spares spares = {};
};

}  // namespace abreast::detail
