#pragma once

#include <memory>
#include <string_view>

#include "abreast/array.h"
#include "devices/ranks.h"
#include "distributed/cuts.h"
#include "graph/stand_in.h"

namespace abreast::detail {

/// Stands in for a storage whose bytes are cut among ranks. Each keeps its own in an ordinary
/// storage, so that its calls are fused and split as any others. `call` is for messages and errors.
class Spread final : public StandIn {
 public:
  Spread(std::shared_ptr<Ranks> ranks, Cuts bytes);

  /// Null unless the view spans ranks.
  static std::shared_ptr<Spread> of(const View& view);
  /// Spreads a storage so that each rank has those indices of the view's outermost axis. It keeps
  /// its part of any values.
  static void attach(const std::shared_ptr<Ranks>& ranks, const View& view, std::size_t axis,
                     const Cuts& indices);

  const std::shared_ptr<Ranks>& ranks() const { return ranks_; }

  /// The indices of the view's outermost axis that each rank has, or had best take.
  Cuts indices_of(const Layout& view, std::size_t axis) const;
  /// The same for a view that is to be written, which stays where it is.
  Cuts owners_of(const Layout& view, std::size_t axis) const {
    return indices_by_bytes(view, axis, bytes_);
  }

  /// The view in this rank's storage. Only the elements that it has may be used.
  View as_held(const Layout& view) const;
  /// This rank's indices of an axis. Those that it lacks come from the others, in a copy.
  View part_to_read(const View& view, std::size_t axis, const Cuts& indices,
                    std::string_view call) const;
  /// The same for the outermost axis. The cuts move if they must.
  View part_to_write(const Layout& view, std::size_t axis, const Cuts& indices,
                     std::string_view call);
  /// A copy of all elements, in the same order.
  View whole(const View& view, std::string_view call) const;

  bool take(Node& node) override;
  void give_values() override;
  bool is_traced() const override { return false; }
  std::optional<View> held_here() const override;

 private:
  Range own() const { return bytes_[ranks_->rank()]; }
  bool holds(const Cuts& wanted, DType dtype) const;
  /// A storage with the bytes that this rank wants.
  std::shared_ptr<Storage> fetch(const Cuts& wanted, DType dtype, std::string_view call) const;
  /// Each rank gets a dense copy of the whole outermost axis, and of its `indices` of `axis`.
  View transposed(const View& view, std::size_t axis, const Cuts& indices,
                  std::string_view call) const;

  std::shared_ptr<Ranks> ranks_;
  Cuts bytes_;
  std::shared_ptr<Storage> own_;
};

/// Such as "sum of (100, 3)". The ranks compare these, and so notice most calls on other elements.
std::string call_on(std::string_view name, const Layout& layout);

/// A new array whose ranks have those indices of the first axis in `order`.
View new_spanning_view(const std::shared_ptr<Ranks>& ranks, const Shape& shape, DType dtype,
                       const Shape& order, const Cuts& indices);

/// A copy of the ranks' arrays as one, in which each has those `rows`.
Array from_parts(const std::shared_ptr<Ranks>& ranks, const Array& own, const Cuts& rows);

/// This rank's indices of an axis, whether the view spans ranks or not.
View part_for_rank(const Ranks& ranks, const View& view, std::size_t axis, const Cuts& indices,
                   std::string_view call);

}  // namespace abreast::detail
