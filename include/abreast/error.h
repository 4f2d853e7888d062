#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace abreast {

/// What every call throws. The message names the operation and the cause.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    value,   ///< a shape, axis, option or formula that is not valid
    type,    ///< a dtype that the operation does not take
    index,   ///< an index out of range
    linalg,  ///< a singular matrix
    memory,  ///< no memory left
    device,  ///< a device that is unknown or cannot be used
    file,    ///< a file that cannot be read or written
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace abreast
