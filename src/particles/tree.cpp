#include "particles/tree.h"

#include <ranges>

#include "support/fail.h"

namespace abreast::detail {
namespace {

using kernels::Branch;
using kernels::Cube;

/// A GPU's stack has so many bits for a node.
constexpr Index most_nodes = Index{1} << 29;

Cube cube_around(const kernels::Bounds& bounds) {
  const double side = std::max(bounds.extent(), 0x1p-900) * (1 + 1e-9);
  return {{bounds.low[0], bounds.low[1], bounds.low[2]}, 0x1p63 / side};
}

}  // namespace

Tree::Tree(const Worker& worker, const Shard& shard, const kernels::Bounds& bounds,
           const kernels::Units& units)
    : count_(shard.count), bounds_(bounds) {
  if (count_ == 0) return;
  for (int axis = 0; axis < 3; ++axis) {
    bounds_.low[axis] *= units.length;
    bounds_.high[axis] *= units.length;
  }
  branch_out(worker, sort(worker, shard, cube_around(bounds)));
  bodies_ = worker.allocate_quads(count_);
  worker.each<kernels::ToBodies>(count_, bodies_, shard.position(), order_, units);
  find_groups(worker);
  moments_ = worker.allocate_for<kernels::MassMoments>(node_count());
  for (const auto [first, end] : level_starts_ | std::views::pairwise | std::views::reverse)
    worker.each<kernels::FindMoments>(end - first, moments_, branches_, bodies_, first);
}

Tree::Keys Tree::sort(const Worker& worker, const Shard& shard, const Cube& cube) {
  const auto keys_for = [&](int word) {
    Block keys = worker.allocate_for<kernels::uint64>(count_);
    worker.each<kernels::FindKeys>(count_, keys, shard.position(), order_, cube, word);
    return keys;
  };
  const auto order_by = [&](int word) {
    return worker.order_of(keys_for(word), DType::uint64, count_);
  };
  Block first_keys = keys_for(0);
  order_ = worker.order_of(first_keys, DType::uint64, count_);
  const Index runs = (count_ - 1) / kernels::FindCrowds<double>::run;
  if (worker.sum<kernels::FindCrowds>(runs, shard.position(), order_, cube).count == 0)
    return {worker.in_order(first_keys.start(), sizeof(Index), order_, count_), {}, {}};
  first_keys = {};
  // Far outliers or tight clumps need all the bits, which go from the last to the first.
  for (const int word : {2, 1, 0})
    order_ = worker.in_order(order_.start(), sizeof(Index), order_by(word), count_);
  return {keys_for(0), keys_for(1), keys_for(2)};
}

void Tree::branch_out(const Worker& worker, const Keys& keys) {
  constexpr Index branch_bytes = sizeof(Branch);
  const Branch root = {0, static_cast<kernels::uint32>(count_), 0, 0};
  branches_ = worker.copy_of({on_host(&root)}, branch_bytes, (count_ / 4 + 1) * branch_bytes);
  for (Index count = 1; count > 0;) {
    const Index first = node_count();
    level_starts_.push_back(first + count);
    const Block cuts = worker.allocate_for<kernels::uint32>(8 * count);
    Block ends = worker.allocate_for<Index>(count);
    worker.each(
        8 * count,
        kernels::CutBranches{branches_ + first * branch_bytes, {keys[0], keys[1], keys[2]}, cuts});
    worker.each(count, kernels::AddChildren{branches_, first, 0, cuts, ends});
    const Index children = worker.accumulate(ends, count);
    if (node_count() + children > most_nodes)
      fail(Error::Kind::memory, "gravity: the tree of one device may have {} nodes", most_nodes);
    const Index bytes = (node_count() + children) * branch_bytes;
    if (bytes > branches_.bytes())
      branches_ = worker.copy_of(branches_.start(), node_count() * branch_bytes, bytes + bytes / 2);
    worker.each(count, kernels::AddChildren{branches_, first, node_count(), cuts, ends});
    count = children;
  }
}

void Tree::find_groups(const Worker& worker) {
  using Shape = kernels::TreePairs<double>;
  Block ends = worker.allocate_for<Index>(node_count());
  const auto find = [&] {
    worker.each<kernels::FindGroups>(node_count(), branches_,
                                     worker.is_on_gpu() ? Shape::gpu_group : Shape::cpu_group, ends,
                                     groups_);
  };
  find();
  group_count_ = worker.accumulate(ends, node_count());
  groups_ = worker.allocate(group_count_ * worker.size_of<kernels::Group>());
  find();
  worker.each<kernels::BoundGroups>(group_count_, groups_, bodies_);
}

Tree::Imports Tree::trade(const Worker& worker, const Block& nodes) const {
  struct Outline {
    kernels::Bounds bounds;
    Index count;
    Index levels;
  };
  const std::vector<Outline> outlines = worker.gather(Outline{bounds_, count_, levels()});
  const Index node_bytes = worker.size_of<kernels::TreeNode>();
  std::vector<Index> node_bytes_to(outlines.size());
  std::vector<Index> body_bytes_to(outlines.size());
  Block sent_nodes = worker.allocate(0);
  Block sent_bodies = worker.allocate(0);
  const auto extend = [&](Block& block, Index bytes) {
    block = worker.copy_of(block.start(), block.bytes(), block.bytes() + bytes);
    return block + (block.bytes() - bytes);
  };
  for (const auto& [member, outline] : std::views::enumerate(outlines)) {
    if (member == worker.rank() || outline.count == 0 || count_ == 0) continue;
    Block children = worker.allocate_for<Index>(node_count());
    Block bodies = worker.allocate_for<Index>(node_count());
    worker.each<kernels::CountExports>(node_count(), nodes, outline.bounds, children, bodies);
    node_bytes_to[member] = (1 + worker.accumulate(children, node_count())) * node_bytes;
    body_bytes_to[member] = worker.accumulate(bodies, node_count()) * worker.quad_bytes();
    worker.each<kernels::Export>(node_count(), extend(sent_nodes, node_bytes_to[member]),
                                 extend(sent_bodies, body_bytes_to[member]), nodes, bodies_,
                                 children, bodies);
  }

  Team::Received their_nodes = worker.team().all_to_all(sent_nodes.start(), node_bytes_to);
  Team::Received their_bodies = worker.team().all_to_all(sent_bodies.start(), body_bytes_to);
  Imports imports = {
      Block(std::move(their_nodes.buffer)), Block(std::move(their_bodies.buffer)), {}};
  TreeView next = {imports.nodes.start(), imports.bodies.start()};
  for (const auto& [member, outline] : std::views::enumerate(outlines)) {
    next.levels = static_cast<int>(outline.levels);
    if (their_nodes.bytes_from[member] > 0) imports.views.push_back(next);
    next.nodes = next.nodes + their_nodes.bytes_from[member];
    next.bodies = next.bodies + their_bodies.bytes_from[member];
  }
  return imports;
}

Block Tree::walk(Worker& worker, const Law& law, double error, double angle, bool measures,
                 Division& division) const {
  const Block nodes = worker.allocate(node_count() * worker.size_of<kernels::TreeNode>());
  worker.each<kernels::MakeNodes>(node_count(), nodes, moments_, branches_, error, angle);
  Imports imports = worker.members() > 1 ? trade(worker, nodes) : Imports();
  imports.views.push_back({nodes.start(), bodies_.start(), levels()});
  Block sums;
  division.measure(worker, [&] {
    sums = apply_to_trees(worker, law, bodies(), groups_, group_count_, imports.views, measures);
  });
  return sums;
}

}  // namespace abreast::detail
