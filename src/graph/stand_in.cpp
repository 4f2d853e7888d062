#include "graph/stand_in.h"

#include <numeric>

#include "abreast/creation.h"
#include "devices/ranks.h"
#include "support/layout.h"

namespace abreast::detail {
namespace {

void (*spreader)(const View&) = nullptr;

Index keep_or_merge(const View& view, Index groups) {
  if (groups == 0) return 0;
  const bool keeps_them = is_whole(view) ? view.size() % groups == 0
                                         : leads_through_storage(view) &&
                                               view.shape[first_long_axis(view)] % groups == 0;
  return keeps_them ? groups : 1;
}

void pass_on_groups(const Node& node) {
  Index groups = 0;
  for (const Port& port : node.ports) {
    const View& view = port.view;
    if (!view.storage || port.access == Access::write || groups_of(view) == 0) continue;
    const bool is_gathered = node.kind == Node::Kind::gather && &port == &node.ports[1];
    if (is_gathered || !(node.is_elementwise() || node.kind == Node::Kind::reduce)) {
      groups = 1;
    } else if (!is_parameter(view)) {
      const bool is_reduced = node.ports[0].view.shape[first_long_axis(view)] == 1;
      groups = std::gcd(groups, is_reduced ? 1 : groups_of(view));
    }
  }
  for (const Port& port : node.ports) {
    if (!port.writes()) continue;
    TrackedStorage& storage = TrackedStorage::of(port.view);
    const bool replaces_all = port.access == Access::write && is_whole(port.view);
    storage.set_groups(
        std::gcd(keep_or_merge(port.view, groups), replaces_all ? 0 : storage.groups()));
  }
}

}  // namespace

void let_span(const View& blank) {
  if (blank.size() >= least_spanning_size && Ranks::of_this_thread()) spreader(blank);
}

bool offer_to_spread(void (*spread)(const View&)) noexcept {
  spreader = spread;
  return true;
}

bool is_unwritten(const View& view) {
  TrackedStorage& storage = TrackedStorage::of(view);
  return storage.memories().empty() && storage.conflicts_with(everything, true).empty();
}

bool is_whole(const View& view) {
  return view.size() * itemsize(view.dtype) == view.storage->bytes() &&
         is_dense_in(view, axis_order(view.rank()));
}

std::size_t first_long_axis(const Layout& layout) {
  return std::ranges::find_if(layout.shape, [](Index extent) { return extent > 1; }) -
         layout.shape.begin();
}

bool leads_through_storage(const View& view) {
  const std::size_t axis = first_long_axis(view);
  return axis < view.rank() &&
         view.shape[axis] * view.strides[axis] * itemsize(view.dtype) == view.storage->bytes();
}

bool is_parameter(const View& view) {
  return view.size() <= 1 || view.strides[first_long_axis(view)] == 0;
}

View snapshot(View view) {
  const Range elements = reach(view, view.offset, 0);
  const View span = {{view.dtype, elements.begin, {elements.size()}, {1}}, view.storage};
  view.storage = copy(Array(span)).view().storage;
  view.offset -= elements.begin;
  return view;
}

Index groups_of(const View& view) { return keep_or_merge(view, TrackedStorage::of(view).groups()); }

bool divert(Node& node) {
  for (const Port& port : node.ports) {
    if (is_traced(port.view)) return stand_in_of(port.view)->take(node);
  }
  pass_on_groups(node);
  return std::ranges::any_of(node.ports, [&](const Port& port) {
    const std::shared_ptr<StandIn> stand_in = stand_in_of(port.view);
    if (!stand_in) return false;
    // The values that one has given may be spread over ranks.
    return stand_in->take(node) || (spans_ranks(port.view) && stand_in_of(port.view)->take(node));
  });
}

}  // namespace abreast::detail
