#include "graph/seam.h"

#include <algorithm>

namespace abreast::detail {
namespace {

constexpr std::size_t most_left = 48;

long count_references(std::span<const Node> nodes, const Storage* storage) {
  long count = 0;
  for (const Node& node : nodes) {
    for (const Port& port : node.ports) count += port.view.storage.get() == storage ? 1 : 0;
  }
  return count;
}

}  // namespace

// A statement ends with a result that outlives the later calls. The last few nodes may be
// temporaries that are still in use, so the earliest is the safest.
std::size_t find_seam(std::span<const Node> nodes) {
  for (std::size_t i = nodes.size() - std::min(nodes.size(), most_left); i < nodes.size(); ++i) {
    for (const Port& port : nodes[i].ports) {
      const auto& storage = port.view.storage;
      if (port.writes() && storage.use_count() > count_references(nodes.subspan(i), storage.get()))
        return i + 1;
    }
  }
  return nodes.size();
}

}  // namespace abreast::detail
