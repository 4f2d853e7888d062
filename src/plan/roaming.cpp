#include "plan/roaming.h"

#include "support/layout.h"

namespace abreast::detail {
namespace {

bool is_patch(const View& view) { return view.rank() > 1 && view.offset != 0 && !is_dense(view); }

/// Windows of one shape, at three places of which two overlap. A stencil has fewer places.
bool writes_overlapping_patches(std::span<const Node> nodes) {
  SmallVector<const View*, 16> patches;
  bool overlap = false;
  for (const Node& node : nodes) {
    // Only assignments write anything but new arrays.
    if (node.kind != Node::Kind::map || node.op != Op::positive || !is_patch(node.domain()))
      continue;
    const View& view = node.domain();
    const auto is_same = [&](const View* other) { return *other == view; };
    if (patches.size() == 16 || std::ranges::any_of(patches, is_same)) continue;
    int alike = 0;
    for (const View* other : patches) {
      if (other->storage != view.storage || other->shape != view.shape) continue;
      ++alike;
      overlap |= may_overlap(*other, view);
    }
    if (overlap && alike >= 2) return true;
    patches.push_back(&view);
  }
  return false;
}

}  // namespace

void Roaming::find(std::span<const Node> nodes) {
  storages_.clear();
  places_.clear();
  if (!writes_overlapping_patches(nodes)) return;
  for (const Node& node : nodes) {
    for (const Port& port : node.ports) {
      const Storage* storage = port.view.storage.get();
      if (storage == nullptr || port.view.offset == 0 || includes(storage)) continue;
      const auto first = std::ranges::find(places_, storage, &Place::storage);
      if (first == places_.end()) {
        places_.push_back({storage, port.view.offset});
      } else if (first->offset != port.view.offset) {
        storages_.push_back(storage);
      }
    }
  }
  places_.clear();
}

Index Roaming::number_of(const Storage* storage, Index offset) {
  const Index number = std::ranges::find(places_, Place{storage, offset}) - places_.begin();
  if (number == std::ssize(places_)) places_.push_back({storage, offset});
  return number;
}

}  // namespace abreast::detail
