#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <system_error>

namespace abreast {

/// What every call throws. The message names the operation and the cause.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    value,     ///< a shape, axis, device list or formula that is not valid
    type,      ///< a dtype that the operation does not take
    overflow,  ///< a number that its dtype does not hold
    index,     ///< an index out of range
    linalg,    ///< a singular matrix
    memory,    ///< no memory left
    device,    ///< a device that cannot be used
    file,      ///< a file that cannot be read or written
  };

  Error(Kind kind, const std::string& message, std::error_code cause = {})
      : std::runtime_error(message), kind_(kind), cause_(cause) {}

  Kind kind() const { return kind_; }
  /// The system's reason, where it gave one.
  std::error_code cause() const { return cause_; }

 private:
  Kind kind_;
  std::error_code cause_;
};

}  // namespace abreast
