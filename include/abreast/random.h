#pragma once

#include <cstdint>
#include <optional>

#include "abreast/array.h"

namespace abreast::random {

/// A seed from the system. Ranks that have joined all call it, and get the same.
std::uint64_t fresh_seed();

/// Arrays of random numbers. An element depends on the seed, on how many calls came before, and on
/// its row-major place, so it has the same bits on any devices. Threads may share a generator. A
/// copy repeats the draws of its original.
class Generator {
 public:
  /// The streams of a seed are independent of each other.
  explicit Generator(std::uint64_t seed, std::uint64_t stream = 0);

  /// Strictly between 0 and 1. These three give float32 or float64.
  Array uniform(const Shape& shape, DType dtype = DType::float64);
  Array normal(const Shape& shape, DType dtype = DType::float64);
  /// With the mean 1.
  Array exponential(const Shape& shape, DType dtype = DType::float64);
  /// From `low` up to but not including `high`.
  Array integers(std::int64_t low, std::int64_t high, const Shape& shape,
                 DType dtype = DType::int64);

 private:
  std::uint64_t key_;
  std::uint64_t calls_ = 0;
};

/// What a simulation gives to its step. Each call gives one number for each path, afresh at each
/// step. The default dtype is that of the first floats in the state.
class Draws {
 public:
  virtual Array uniform(std::optional<DType> dtype = {}) = 0;
  virtual Array normal(std::optional<DType> dtype = {}) = 0;
  virtual Array exponential(std::optional<DType> dtype = {}) = 0;
  virtual Array integers(std::int64_t low, std::int64_t high) = 0;

 protected:
  ~Draws() = default;
};

}  // namespace abreast::random
