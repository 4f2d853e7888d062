#pragma once

#include <utility>

#include "devices/memory.h"

namespace abreast::detail {

/// A place in a device's memory. It becomes a pointer of whatever type a work asks for, so that the
/// code that launches works need not know their precision.
struct Place : Location {
  template <class T>
  operator T*() const {
    return pointer_to<T>(address);
  }
  friend Place operator+(Place place, Index bytes) {
    return {{place.memory, place.address + bytes}};
  }
};

/// The same for a buffer that it owns. An empty one is null.
class Block {
 public:
  Block() = default;
  explicit Block(Buffer buffer) : buffer_(std::move(buffer)) {}

  Index bytes() const { return buffer_.bytes(); }
  Place start() const { return {buffer_.start()}; }
  Place operator+(Index bytes) const { return start() + bytes; }
  template <class T>
  operator T*() const {
    return start();
  }

 private:
  Buffer buffer_;
};

}  // namespace abreast::detail
