#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "support/function_ref.h"

namespace abreast::detail {

/// 32 hexadecimal digits that stand for `text`.
std::string digest(std::string_view text);

/// Results that are slow to make, in a folder that any number of processes may share. A folder
/// that cannot be written, or a damaged entry, costs only time.
class DiskCache {
 public:
  /// An empty path keeps nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}
  /// A folder of the user's cache.
  static DiskCache of_user(std::string_view name);

  /// Whether what is made now would be found later.
  bool keeps() const;
  std::optional<std::string> find(std::string_view key) const;
  std::string find_or_make(std::string_view key, FunctionRef<std::string()> make) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace abreast::detail
