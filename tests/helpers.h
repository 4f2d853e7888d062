#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "abreast/abreast.hpp"

namespace abreast::test {

using Complex = std::complex<double>;
using Doubles = std::vector<double>;
using Integers = std::vector<std::int64_t>;
using testing::HasSubstr;

inline constexpr DType floating_dtypes[] = {DType::float32, DType::float64, DType::complex64,
                                            DType::complex128};

std::vector<DType> all_dtypes();

inline Doubles doubles(const Array& x) { return x.to_vector<double>(); }
inline Integers integers(const Array& x) { return x.to_vector<std::int64_t>(); }
inline Array matrix(const Doubles& values, const Shape& shape) { return asarray(values, shape); }

/// Normal floats, or integers from -100 (0 if unsigned) to 100. It is made on the host.
Array random_array(const Shape& shape, DType dtype, std::uint64_t seed,
                   Order order = Order::row_major);

/// The unit roundoff times two: the distance from 1 to the next number.
double epsilon(DType dtype);

/// The L2 norm of the difference over that of `expected`; NaN if there is one.
double relative_error(const Array& actual, const std::vector<Complex>& expected);

/// Equal in dtype, shape and bits, except that any NaN equals any other.
testing::AssertionResult same_bits(const Array& actual, const Array& expected);

/// The message of the error of this kind that `action` throws, or else a text that says what
/// happened.
std::string error_of(Error::Kind kind, const std::function<void()>& action);

/// The steps of `action` and the work that it leaves recorded, but for reads.
std::vector<StepRecord> steps_of(const std::function<void()>& action);

/// Of the list under test, which ABREAST_DEVICES names.
std::size_t device_count();
bool shares_are_pinned();
bool list_has_gpu();

/// For each device of the step.
Integers rows_of(const StepRecord& step);
Integers moved_by(const StepRecord& step);
Index bytes_moved(const std::vector<StepRecord>& steps);

/// The exit status of a forked child that runs `body`; 1 if it failed an assertion.
int status_in_child(const std::function<void()>& body);

/// A new folder that is removed again.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Makes a file, and the folders above it.
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;

 private:
  std::filesystem::path path_;
};

}  // namespace abreast::test
