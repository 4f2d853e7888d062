#pragma once

#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "plan/plan.h"

namespace abreast::detail {

/// Nodes that run as one kernel, or a call with the copy of its result.
struct Group {
  struct Member {
    NodeId node;
    bool stored;  ///< false if the value lives only inside the kernel
  };

  /// The last node first. The group runs in the place of that node, its root.
  SmallVector<Member, 6> members;
  /// No group whose root is at or after this node has to run before this one.
  NodeId independent_from = 0;
  /// By this group and those that run after it.
  double bytes_made_after = 0;

  NodeId root() const { return members.front().node; }
};

/// Groups the nodes in one pass from the last to the first. A node may join the earliest group
/// that depends on it, so the order of the roots is always a valid order of the groups.
class Fusion {
 public:
  Fusion(std::span<const Node> nodes, std::pmr::memory_resource& arena);

  /// The last to run first.
  const std::pmr::vector<Group>& groups() const { return groups_; }

  /// Whether nothing but the nodes refers to a storage.
  bool is_private(const Storage* storage) const;

 private:
  /// A port of a node that has been grouped already.
  struct Later {
    const View* view;
    Range bytes;
    std::size_t group;
  };
  /// The later uses of a storage, less those that an earlier write stands for.
  struct History {
    long outside_references = 0;
    SmallVector<Later, 2> reads;
    SmallVector<Later, 1> writes;
    Range written;  ///< the hull of `writes`
  };
  struct Dependant {
    const Later* later;
    const Port* port;
    bool reads_result;
  };
  using Dependants = SmallVector<Dependant, 8>;

  Dependants find_dependants(const Node& node);
  bool try_to_fuse(NodeId id, const Dependants& dependants, std::size_t target);
  bool try_to_skip_copy(NodeId id, const Dependants& dependants, std::size_t target);
  void remember(const Node& node, std::size_t group);

  std::span<const Node> nodes_;
  std::pmr::unordered_map<const Storage*, History> histories_;
  std::pmr::vector<Group> groups_;
  double bytes_made_ = 0;  // by the groups so far
};

}  // namespace abreast::detail
