#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abreast/array.h"
#include "support/function_ref.h"

namespace abreast::cli {

/// Arrays, lists of words and attributes in an HDF5 file, by paths such as "Header/Time". Errors
/// name the file and the cause.
class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& path);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  /// Makes a file whole or not at all. `fill` writes into it, and groups are made as needed.
  /// Joined ranks all call it. The first lays the file out, and each writes its part of the arrays.
  static void create(const std::filesystem::path& path,
                     detail::FunctionRef<void(const Hdf5File&)> fill);

  bool has(const std::string& path) const;
  /// Integers become int64 or uint64.
  Array read(const std::string& dataset) const;
  std::vector<std::string> read_words(const std::string& dataset) const;
  /// Empty if there is no such attribute.
  std::vector<double> numbers(const std::string& attribute) const;
  std::string text(const std::string& attribute) const;

  void write(const std::string& dataset, const Array& values) const;
  void write_words(const std::string& dataset, std::span<const std::string> words) const;
  void set(const std::string& attribute, const std::vector<double>& values, DType dtype) const;
  void set(const std::string& attribute, double value, DType dtype = DType::float64) const;
  void set(const std::string& attribute, const std::string& text) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  using Id = std::int64_t;
  class Handle;

  /// With no `temporary`, it writes only its parts.
  Hdf5File(const std::filesystem::path& path, const std::filesystem::path* temporary);

  Id check(Id result) const;
  Handle own(Id result) const;
  Handle space_of(const Shape& shape) const;
  Handle string_type(std::size_t length) const;
  Shape stored_shape(const std::string& name, const Handle& dataset, const Handle& type) const;
  Handle open_attribute(const std::string& path) const;
  Handle create_attribute(const std::string& path, Id type, const Shape& shape) const;
  Handle create_dataset(const std::string& path, Id type, const Shape& shape) const;

  std::string failure_;  ///< how its errors start
  Id file_ = -1;
  // The arrays that span ranks, and on the first rank where they start in the file.
  mutable std::vector<Array> spanning_;
  mutable std::vector<Index> offsets_;
};

}  // namespace abreast::cli
