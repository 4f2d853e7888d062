#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include "abreast/array.h"

// Memory that other code can reach too. Each operation on it waits for that code's work on the GPU,
// and finishes before it returns, unless that code has named its stream.
namespace abreast {

/// The number of a GPU, or nothing for the host.
using Gpu = std::optional<int>;

/// The `cudaStream_t` in which other code uses the memory, and which must outlive the sharing. Each
/// operation then takes its place in that stream's order, and the host does not wait.
using Stream = std::optional<void*>;

/// Another library's array.
struct ForeignArray {
  void* first = nullptr;
  DType dtype = DType::float64;
  Shape shape = {};
  Shape strides = {};  ///< in elements
  Gpu gpu = std::nullopt;
  bool writable = true;
  /// Kept until the last view of the memory is gone.
  std::shared_ptr<const void> owner = {};
  Stream stream = std::nullopt;
};

/// An array over that memory, with no copy. If its elements may overlap, it cannot be written.
Array borrow(ForeignArray foreign);

/// The same for host memory with no gaps.
Array borrow(void* data, DType dtype, const Shape& shape, Order order, bool writable);

template <class T>
  requires Element<std::remove_const_t<T>>
Array borrow(T* data, const Shape& shape, Order order = Order::row_major) {
  using Plain = std::remove_const_t<T>;
  return borrow(const_cast<Plain*>(data), dtype_of<Plain>, shape, order, !std::is_const_v<T>);
}

/// A copy of another library's array, in its memory order.
Array asarray(ForeignArray foreign);

/// The address of the first element, on the host or on a GPU, for code that reads or writes the
/// elements itself, by `strides()`. They are shared for as long as the pointer lives.
std::shared_ptr<void> expose(const Array& x, Gpu gpu = std::nullopt, Stream stream = std::nullopt);

/// Finishes the work on `x`, and tells where it can be exposed with no copy: on the host, unless
/// only a GPU has all its elements.
Gpu whereabouts(const Array& x);

/// Waits for all work that this process has started on a GPU, through any library.
void wait_for_gpu(int gpu);

/// Where its storage is borrowed or exposed now, if it is. It can then be exposed nowhere else.
std::optional<Gpu> where_shared(const Array& x);

}  // namespace abreast
