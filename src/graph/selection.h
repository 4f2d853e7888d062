#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "abreast/indexing.h"
#include "graph/build.h"

namespace abreast::detail {

/// What some selectors mean for an array: a view, some of whose axes are indexed by arrays.
class Selection {
 public:
  Selection(const Array& x, std::span<const Selector> selectors, std::string_view name);

  /// Of the subscripts that are not arrays.
  const View& view() const { return view_; }
  bool has_arrays() const { return !indices_.empty(); }
  bool has_only_masks() const;
  /// If the only array is a mask, that mask with the shape of the view.
  std::optional<View> lone_mask() const;

  struct Places {
    /// The selection's shape with the strides of the sliced axes, and 0 along the indexed ones.
    Layout slices;
    /// To add to those, in elements. They broadcast to the shape, and never leave the view.
    Array offsets;
    /// Finds the indices that were out of range.
    Check check;
    /// Whether there is none; not there if no check is needed.
    std::optional<Array> all_good;
  };
  Places places() const;

  /// The view as the source of a gather of these places.
  View source(const Layout& slices) const;

 private:
  struct Indices {
    Array array;
    std::size_t axis;        ///< of the view; a mask's first
    std::size_t array_axis;  ///< the same in the array that the user indexed
  };

  Array offsets_of(const Indices& indices, Places& places) const;
  Shape indexed_axes() const;

  std::string_view name_;
  View view_;
  std::vector<Indices> indices_;
  std::size_t place_ = 0;  ///< of the index arrays' axes among the sliced ones
};

/// How far each index lies from the start of an axis. Those out of range are moved into it, so that
/// no device ever follows them, and are left to `places.check`.
Array checked_offsets(const Array& indices, Index extent, Index stride, std::size_t axis,
                      Selection::Places& places, std::string_view name);

}  // namespace abreast::detail
