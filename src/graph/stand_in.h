#pragma once

#include "graph/tracked_storage.h"
#include "plan/node.h"

namespace abreast::detail {

/// Acts for a storage that has no values: see `Tape`, `unstored` and `Spread`.
class StandIn {
 public:
  virtual ~StandIn() = default;

  /// Takes a call that uses the storage, or gives the storage its values and returns false.
  virtual bool take(Node& node) = 0;
  /// Records the work that gives the storage its values, or throws.
  virtual void give_values() = 0;
  virtual bool is_traced() const = 0;
  /// If the values are spread over ranks: all the bytes that this one has.
  virtual std::optional<View> held_here() const { return std::nullopt; }
};

inline std::shared_ptr<StandIn> stand_in_of(const View& view) {
  return view.storage ? TrackedStorage::of(view).stand_in() : nullptr;
}

inline bool is_traced(const View& view) {
  const std::shared_ptr<StandIn> stand_in = stand_in_of(view);
  return stand_in && stand_in->is_traced();
}

inline bool spans_ranks(const View& view) {
  const std::shared_ptr<StandIn> stand_in = stand_in_of(view);
  return stand_in && stand_in->held_here();
}

/// The view itself, unless it spans ranks.
inline View held_here(const View& view) {
  const std::shared_ptr<StandIn> stand_in = stand_in_of(view);
  return stand_in ? stand_in->held_here().value_or(view) : view;
}

/// Each rank has all of a smaller array.
inline constexpr Index least_spanning_size = 4096;

/// Has a new array with no values span the ranks that this thread has joined, if it is large
/// enough.
void let_span(const View& blank);
/// For the module that does so, as it loads.
bool offer_to_spread(void (*spread)(const View& blank)) noexcept;

/// Whether nothing has been written to the storage itself, or been recorded to be.
bool is_unwritten(const View& view);

/// Whether a view is all of its storage, in row-major order.
bool is_whole(const View& view);

/// The first axis that is longer than 1, or else the rank.
std::size_t first_long_axis(const Layout& layout);

/// Whether that axis runs evenly through all of the storage, so that its indices stand for paths.
bool leads_through_storage(const View& view);

/// Whether all paths read the same elements of it, which then tie none of them together.
bool is_parameter(const View& view);

/// The same elements in a copy of the bytes that they span, which no later write changes.
View snapshot(View view);

/// For a node with any unusual storage. Returns whether a stand-in has taken it.
bool divert(Node& node);

/// Into how many equal runs the elements fall that are independent samples. See
/// `TrackedStorage::groups`.
Index groups_of(const View& view);

}  // namespace abreast::detail
