#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "abreast/array.h"

namespace abreast {

struct TimingOptions {
  double seconds = 0.5;   ///< roughly how long to go on for after the first call
  std::int64_t runs = 0;  ///< or else exactly how many calls to make after it
};

/// Times are in seconds, from a call until all of its work is done.
struct Timing {
  double first = 0;  ///< with whatever had to be compiled, planned or moved once
  std::int64_t first_compiles = 0;
  std::int64_t first_bytes_moved = 0;

  // Of the later runs:
  std::int64_t runs = 0;
  double median = 0;
  double spread = 0;  ///< between the quartiles
  double least = 0;
  double most = 0;
  std::vector<std::string> devices = {};  ///< those that worked in at least half of the runs
  std::int64_t bytes_moved = 0;           ///< between memories, in the median

  bool includes_transfers() const { return bytes_moved > 0; }
};

/// A sentence for people.
std::string to_string(const Timing& timing);

/// Waits for the results of a call, and stops the clock.
using StopClock = std::function<void(std::span<const Array> results)>;

/// As `timeit`, for a `call` that ends by handing its results to its argument.
Timing time_calls(const std::function<void(const StopClock&)>& call,
                  const TimingOptions& options = {});

namespace detail {

template <class T>
void collect_arrays(const T& value, std::vector<Array>& arrays) {
  if constexpr (std::same_as<T, Array>) {
    arrays.push_back(value);
  } else if constexpr (requires { typename std::tuple_size<T>::type; }) {
    std::apply([&](const auto&... items) { (collect_arrays(items, arrays), ...); }, value);
  } else if constexpr (std::ranges::range<const T>) {
    if constexpr (!std::same_as<std::ranges::range_value_t<const T>, T>) {
      for (const auto& item : value) collect_arrays(item, arrays);
    }
  }
}

}  // namespace detail

/// Calls `function` again and again. Each call is timed until all work that it has recorded is
/// done, and the arrays that it returns, also in ranges and tuples, are computed.
template <std::invocable Function>
Timing timeit(Function&& function, const TimingOptions& options = {}) {
  return time_calls(
      [&](const StopClock& stop) {
        std::vector<Array> arrays;
        if constexpr (std::is_void_v<std::invoke_result_t<Function&>>) {
          function();
          stop(arrays);
        } else {
          const auto& result = function();
          detail::collect_arrays(result, arrays);
          stop(arrays);
        }
      },
      options);
}

}  // namespace abreast
