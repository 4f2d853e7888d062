#pragma once

#include <cstddef>
#include <memory>

#include "abreast/dtype.h"
#include "abreast/shape.h"

namespace abreast::detail {

class Storage;

/// Where an array's elements lie in a run of memory. Offset and strides count elements.
struct Layout {
  DType dtype = DType::float64;
  Index offset = 0;
  Shape shape;
  Shape strides;

  std::size_t rank() const { return shape.size(); }
  Index size() const {
    Index count = 1;
    for (const Index extent : shape) count *= extent;
    return count;
  }
  bool operator==(const Layout&) const = default;
};

/// Some elements of a storage.
struct View : Layout {
  std::shared_ptr<Storage> storage;

  bool operator==(const View&) const = default;
};

}  // namespace abreast::detail
