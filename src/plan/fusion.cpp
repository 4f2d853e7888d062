#include "plan/fusion.h"

#include <algorithm>

#include "support/units.h"

namespace abreast::detail {
namespace {

/// Bounds the time to compile a kernel, and keeps its parameters within CUDA's 4 KiB: each node
/// may bring three arrays, each with an address and a stride for every axis.
std::size_t most_members(const View& domain) {
  return std::min<std::size_t>(64, 156 / (domain.rank() + 1));
}

Index bytes_written(const Node& node) {
  Index bytes = 0;
  for (const Port& port : node.ports) {
    if (port.access == Access::write) bytes += port.view.size() * itemsize(port.view.dtype);
  }
  return bytes;
}

bool is_plain_copy(const Node& node) {
  if (node.kind != Node::Kind::map || node.op != Op::positive) return false;
  Layout moved = node.ports[1].view;
  moved.offset = node.ports[0].view.offset;
  return same_elements(moved, node.ports[0].view);
}

}  // namespace

Fusion::Fusion(std::span<const Node> nodes, const StorageNumbers& storages, const Roaming& roaming,
               std::pmr::memory_resource& arena)
    : nodes_(nodes),
      storages_(storages),
      roaming_(roaming),
      histories_(storages.size(), &arena),
      groups_(&arena),
      needs_(nodes.size(), &arena) {
  for (auto id = static_cast<NodeId>(nodes.size()); id-- > 0;) {
    const Dependants dependants = find_dependants(nodes[id]);
    std::size_t group = 0;
    for (const Dependant& dependant : dependants) group = std::max(group, dependant.later->group);
    const bool joined = !dependants.empty() &&
                        (nodes[id].is_elementwise() ? try_to_fuse(id, dependants, group)
                                                    : try_to_skip_copy(id, dependants, group));
    if (!joined) {
      group = groups_.size();
      bytes_made_ += static_cast<double>(bytes_written(nodes[id]));
      groups_.push_back({.members = {{id, true}}, .bytes_made_after = bytes_made_});
    }
    for (const Dependant& dependant : dependants) {
      if (dependant.later->group != group)
        needs_[groups_[dependant.later->group].root()].push_back(id);
    }
    remember(nodes[id], group);
  }
}

Fusion::Dependants Fusion::find_dependants(const Node& node) {
  Dependants dependants;
  for (const Port& port : node.ports) {
    if (!port.view.storage) continue;
    const History& history = history_of(port.view);
    const Range bytes = reach_of(port.view);
    const auto scan = [&](const auto& list, bool reads_result) {
      for (const Later& later : list) {
        if (later.bytes.overlaps(bytes) &&
            (bytes == everything || may_overlap(*later.view, port.view))) {
          dependants.push_back({&later, &port, reads_result});
        }
      }
    };
    if (history.written.overlaps(bytes)) scan(history.writes, false);
    if (port.writes()) scan(history.reads, true);
  }
  return dependants;
}

bool Fusion::try_to_fuse(NodeId id, const Dependants& dependants, std::size_t target) {
  Group& group = groups_[target];
  const Node& root = nodes_[group.root()];
  const View& output = nodes_[id].ports[0].view;
  const bool holds_call = nodes_[group.members.back().node].kind == Node::Kind::call;
  if (holds_call || root.domain().shape != output.shape ||
      group.members.size() >= most_members(output)) {
    return false;
  }

  // Results that are made in the meantime may have to wait for the group, all at once. Those that a
  // small formula reads are small too.
  const Index bytes = output.size() * itemsize(output.dtype);
  const Index may_wait = std::max(16 * MiB, 2 * bytes);
  if ((bytes > 4 * KiB || nodes_[id].kind == Node::Kind::gather) &&
      bytes_made_ - group.bytes_made_after > static_cast<double>(may_wait))
    return false;

  bool read_inside = false;
  bool read_outside = false;
  bool overwritten = false;
  for (const auto& [later, port, reads_result] : dependants) {
    if (later->group != target) {
      read_outside |= reads_result;
      continue;
    }
    // Within a kernel, an index may depend only on itself.
    if (root.kind == Node::Kind::scatter && later->view == &root.ports[0].view) return false;
    if (port->view.shape != output.shape || !same_elements(*later->view, port->view)) return false;
    read_inside |= reads_result;
    overwritten |= port->writes() && !reads_result;
  }
  // A value that is overwritten unread would vanish here, and a stopwatch would be fooled.
  if (!read_inside) return false;
  // Other groups run after this one, so they could not see a value that it overwrites.
  const bool stored = !overwritten && (read_outside || !is_private(output));
  if (stored && !root.is_elementwise()) return false;
  group.members.push_back({id, stored});
  return true;
}

// `out[i] = fft2(x[i])` then writes `out` directly.
bool Fusion::try_to_skip_copy(NodeId id, const Dependants& dependants, std::size_t target) {
  Group& group = groups_[target];
  const Node& call = nodes_[id];
  const Node& copy = nodes_[group.root()];
  const Port& result = call.ports.back();
  if (call.kind != Node::Kind::call || result.access != Access::write ||
      group.members.size() != 1 || !is_plain_copy(copy) || !is_private(result.view)) {
    return false;
  }
  const View& source = copy.ports[1].view;
  if (roams(source) || roams(copy.ports[0].view) || source.storage != result.view.storage ||
      source.dtype != result.view.dtype || !is_dense(source) ||
      byte_range(source) != byte_range(result.view)) {
    return false;
  }
  // Nothing else may read the result, and the copy must not overwrite the call's inputs.
  for (const Dependant& dependant : dependants) {
    const bool concerns_result = dependant.port == &result;
    if ((dependant.later->group == target) != concerns_result) return false;
  }
  group.members.push_back({id, false});
  return true;
}

void Fusion::remember(const Node& node, std::size_t group) {
  for (const Port& port : node.ports) {
    if (!port.writes()) continue;
    History& history = history_of(port.view);
    const Range bytes = reach_of(port.view);
    const auto covered = [&](const Later& later) {
      if (bytes == everything) return same_elements(port.view, *later.view);
      return bytes.contains(later.bytes) && covers(port.view, *later.view);
    };
    history.reads.erase_if(covered);
    if (history.written.overlaps(bytes)) history.writes.erase_if(covered);
    history.writes.push_back({&port.view, bytes, group});
    history.written = history.written.hull(bytes);
  }
  for (const Port& port : node.ports) {
    if (!port.view.storage || port.access == Access::write) continue;
    history_of(port.view).reads.push_back({&port.view, reach_of(port.view), group});
  }
}

}  // namespace abreast::detail
