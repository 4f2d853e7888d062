#include "graph/seam.h"

#include <algorithm>
#include <vector>

namespace abreast::detail {
namespace {

constexpr std::size_t most_left = 48;

bool look_alike(const Node& a, const Node& b) {
  return a.kind == b.kind && a.op == b.op && a.computed == b.computed &&
         a.ports.size() == b.ports.size() &&
         (a.ports.empty() || a.ports.back().kind == b.ports.back().kind);
}

/// The least distance at which the nodes repeat, by Knuth, Morris and Pratt's table.
std::size_t period_of(std::span<const Node> nodes) {
  std::vector<std::size_t> matched(nodes.size(), 0);
  for (std::size_t i = 1, length = 0; i < nodes.size(); matched[i++] = length) {
    while (length > 0 && !look_alike(nodes[i], nodes[length])) length = matched[length - 1];
    if (length > 0 || look_alike(nodes[i], nodes[0])) ++length;
  }
  return nodes.size() - matched.back();
}

long count_references(std::span<const Node> nodes, const Storage* storage) {
  long count = 0;
  for (const Node& node : nodes) {
    for (const Port& port : node.ports) count += port.view.storage.get() == storage ? 1 : 0;
  }
  return count;
}

// A statement ends with a result that outlives the later calls. The last few nodes may be
// temporaries that are still in use, so the earliest is the safest.
std::size_t end_of_a_statement(std::span<const Node> nodes) {
  for (std::size_t i = nodes.size() - std::min(nodes.size(), most_left); i < nodes.size(); ++i) {
    for (const Port& port : nodes[i].ports) {
      const auto& storage = port.view.storage;
      if (port.writes() && storage.use_count() > count_references(nodes.subspan(i), storage.get()))
        return i + 1;
    }
  }
  return nodes.size();
}

}  // namespace

std::size_t find_seam(std::span<const Node> nodes) {
  const std::size_t period = period_of(nodes);
  return 2 * period <= nodes.size() ? (nodes.size() - 1) / period * period
                                    : end_of_a_statement(nodes);
}

}  // namespace abreast::detail
