#include "graph/unwanted.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "graph/run.h"

namespace abreast::detail {
namespace {

template <class Visit>
void for_each_view(const Node& node, Visit visit) {
  for (const Port& port : node.ports) {
    if (port.view.storage) visit(port.view);
  }
  if (!node.check) return;
  for (const Check::Search& search : node.check->searches) {
    visit(search.place);
    visit(search.value);
  }
}

}  // namespace

void drop_unwanted(std::vector<Node>& nodes) {
  // References from outside, and from the nodes that have been kept so far.
  std::unordered_map<const Storage*, long> references;
  for (const Node& node : nodes) {
    for_each_view(node, [&](const View& view) {
      --references.try_emplace(view.storage.get(), view.storage.use_count()).first->second;
    });
  }
  for (Node& node : std::views::reverse(nodes)) {
    const auto is_wanted = [&](const Port& port) {
      return port.writes() && references[port.view.storage.get()] > 0;
    };
    if (std::ranges::any_of(node.ports, is_wanted)) {
      for_each_view(node, [&](const View& view) { ++references[view.storage.get()]; });
    } else {
      node.ports.clear();
    }
  }
  std::erase_if(nodes, [](const Node& node) { return node.ports.empty(); });
}

}  // namespace abreast::detail
