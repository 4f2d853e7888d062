#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "abreast/array.h"
#include "abreast/sharing.h"

// Your own code as a step, which Abreast splits by rows of axis 0, feeds with data, and balances.
namespace abreast {

namespace detail {
class CustomCode;
}

/// An array with a declaration of how a kernel uses it, or a number.
struct KernelArgument {
  enum class Role : std::uint8_t {
    reads,
    reads_all,
    writes,
    updates,
    accumulates,
    number,
    shares,  ///< only from a `particles::Domain`: each row may read all, and change its own
  };

  KernelArgument(Role role, Array array, Index halo = 0)
      : role(role), value(std::move(array)), halo(halo) {}
  /// A CUDA kernel gets it as exactly this type.
  template <Element T>
  KernelArgument(T number) : KernelArgument(Scalar(number).typed_as(dtype_of<T>)) {}
  KernelArgument(const Scalar& number) : role(Role::number), value(number) {}

  Role role;
  Operand value;
  Index halo = 0;
};

/// Row `i` of the kernel reads the rows `i` to `i + 2 * halo` of `x`, which has so many more rows.
inline KernelArgument reads(Array x, Index halo = 0) {
  return {KernelArgument::Role::reads, std::move(x), halo};
}
/// Each row may read all of `x`.
inline KernelArgument reads_all(Array x) { return {KernelArgument::Role::reads_all, std::move(x)}; }
/// Each row sets every element of its own row of `x`, and reads none.
inline KernelArgument writes(Array x) { return {KernelArgument::Role::writes, std::move(x)}; }
/// Each row may read and change its own row of `x`.
inline KernelArgument updates(Array x) { return {KernelArgument::Role::updates, std::move(x)}; }
/// Each row may add to any element of `x`, on a GPU atomically. It sees only a partial sum.
inline KernelArgument accumulates(Array x) {
  return {KernelArgument::Role::accumulates, std::move(x)};
}

/// Where a callback runs.
struct Site {
  std::string_view device;  ///< as a device list spells it
  Gpu gpu;
  void* stream = nullptr;  ///< on a GPU, the `cudaStream_t` for all work. Its context is current
};

/// Some rows of a call.
struct Piece : Site {
  /// Dense and row-major, in the device's memory. A number is in the host's.
  struct Argument {
    KernelArgument::Role role;
    DType dtype;
    Shape shape;  ///< of what this piece may touch
    void* first;
    std::shared_ptr<const void> owner;
  };

  Index offset = 0;  ///< of the first row among all
  Index count = 0;
  std::span<const Argument> arguments;
  std::any* device_state = nullptr;

  /// The first element of argument `i` that this piece may touch. `T` is its element type, or a
  /// struct as large as one of its rows, and `const` for an array that is only read.
  template <class T>
  T* data(std::size_t i) const {
    using Plain = std::remove_const_t<T>;
    if constexpr (Element<Plain>) {
      return static_cast<T*>(checked(i, dtype_of<Plain>, sizeof(T), !std::is_const_v<T>));
    } else {
      return static_cast<T*>(checked(i, std::nullopt, sizeof(T), !std::is_const_v<T>));
    }
  }
  template <Element T>
  T number(std::size_t i) const {
    require_number(i);
    return *data<const T>(i);
  }
  /// What `setup` made for this device. All threads of the CPU share it.
  template <class T>
  T& state() const {
    return std::any_cast<T&>(*device_state);
  }

 private:
  void* checked(std::size_t i, std::optional<DType> dtype, Index bytes, bool writable) const;
  void require_number(std::size_t i) const;
};

/// Copies share their code and state.
class CustomKernel {
 public:
  using Callback = std::function<void(const Piece&)>;

  /// It runs on the devices that it has code for. Callbacks must not call Abreast.
  struct Definition {
    std::string name;  ///< for reports, and of the function in `cuda`
    Callback cpu = {};
    /// Defines `extern "C" __global__ void name(long long offset, long long count, ...)`, whose
    /// other parameters are what `Piece::data` and `Piece::number` would give.
    std::string cuda = {};
    /// Instead of `cuda`: queues the work in `Piece::stream`.
    Callback launch = {};
    /// Called once for each device, before its first piece.
    std::function<std::any(const Site&)> setup = {};

    /// Whether `cpu` is called on all of a device's threads at once, or on one.
    bool threaded = true;
    /// Threads in a block of `cuda`.
    int block = 256;
    /// Whether `cuda` gets a thread for each element of the first array that is written or updated,
    /// or one for each row.
    bool per_element = false;
  };

  explicit CustomKernel(Definition definition);

  /// Callbacks have returned when this does, and it throws what they threw. GPUs may still be at
  /// work.
  void call(std::span<const KernelArgument> arguments) const;

  template <std::convertible_to<KernelArgument>... Arguments>
  void operator()(KernelArgument first, Arguments... rest) const {
    const KernelArgument arguments[] = {std::move(first), KernelArgument(std::move(rest))...};
    call(arguments);
  }

  const std::shared_ptr<detail::CustomCode>& code() const { return code_; }

 private:
  std::shared_ptr<detail::CustomCode> code_;
};

}  // namespace abreast
