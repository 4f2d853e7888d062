// Reductions across ranks, by the same tree as in one process.

#include <bit>

#include "abreast/creation.h"
#include "distributed/calls.h"
#include "graph/build.h"

namespace abreast::detail {
namespace {

Node reducing(const Node& like, View output, View input) {
  Node node = {.kind = Node::Kind::reduce, .op = like.op, .computed = like.computed};
  if (input.size() == output.size()) node = {.computed = like.computed};
  node.ports.push_back({std::move(output), Access::write});
  node.ports.push_back({std::move(input)});
  return node;
}

/// The longest blocks that need no elements to move, unless there would be too many of them.
Index block_for(const Cuts& indices) {
  constexpr Index most_blocks_of_rank = 256;
  const Index extent = indices.back().end;
  auto block = std::bit_ceil(static_cast<std::uint64_t>(extent));
  for (const Range range : indices) {
    while (range.begin < extent && range.begin % block != 0) block /= 2;
  }
  const auto least = static_cast<std::uint64_t>(extent / most_blocks_of_rank / indices.size());
  return static_cast<Index>(block >= least ? block : std::bit_floor(4 * least));
}

/// Reduces each block along axis 0, which is the outermost.
View reduced_blocks(const std::shared_ptr<Ranks>& ranks, const Node& node, const View& input,
                    std::string_view call) {
  const Cuts held = Spread::of(input)->indices_of(input, 0);
  const Index block = block_for(held);
  const Cuts indices = rounded(held, block);
  const Cuts blocks = blocks_of(indices, block);
  Shape shape = input.shape;
  shape[0] = blocks.back().end;
  View results = new_spanning_view(ranks, shape, node.computed, axis_order(shape.size()), blocks);

  const View from = part_for_rank(*ranks, input, 0, indices, call);
  const View to = Spread::of(results)->part_to_write(results, 0, blocks, call);
  const auto reduce = [&](Range some, Index length) {
    if (some.empty() || length == 0) return;
    View output = {part_of(to, 0, some), to.storage};
    output.shape.insert(1, 1);
    output.strides.insert(1, to.strides[0]);
    View part = {part_of(from, 0, {some.begin * block, some.begin * block + length}), from.storage};
    prepend_axis(part, some.size(), block * from.strides[0]);
    Queue::of_this_thread().record(reducing(node, std::move(output), std::move(part)));
  };
  const Index full = from.shape[0] / block;
  reduce({0, full}, block);
  reduce({full, full + 1}, from.shape[0] % block);
  return results;
}

/// For a node that keeps the outermost axis.
void reduce_rows(const std::shared_ptr<Ranks>& ranks, Node node, std::size_t axis,
                 std::string_view call) {
  const View output = node.ports[0].view;
  if (output.size() >= least_spanning_size) return record_by_parts(ranks, std::move(node), axis);
  const View parts = new_view_like(output, output.dtype, name_of(node));
  node.ports[0].view = parts;
  record_by_parts(ranks, std::move(node), axis);
  record_copy(output, {Spread::of(parts)->whole(parts, call)});
}

}  // namespace

void record_reduction_across(const std::shared_ptr<Ranks>& ranks, Node node) {
  const std::string call = call_on(name_of(node), node.domain());
  View& input = node.ports[1].view;
  View& output = node.ports[0].view;
  Shape order = memory_order(input);
  order.erase_if([&](Index axis) { return input.shape[axis] == 1; });
  if (outermost_axis(input) != order[0] || input.strides[order[0]] < 0 ||
      distinct_size(input) < input.size())
    input = copy(Array(input)).view();
  if (!spans_ranks(input)) return Queue::of_this_thread().record(std::move(node));
  if (output.shape[order[0]] > 1) return reduce_rows(ranks, std::move(node), order[0], call);

  // The tree runs over the reduced axes as over one.
  const auto is_reduced = [&](Index axis) { return output.shape[axis] == 1; };
  const auto kept = std::ranges::stable_partition(order, is_reduced);
  const auto reduced_count = static_cast<std::size_t>(kept.begin() - order.begin());
  View merged = {select_axes(input, order), input.storage};
  if (reduced_count > 1 && !is_dense_in(merged, axis_order(merged.rank())))
    merged = copy(Array(merged), Order::row_major).view();
  View result = {select_axes(output, order), output.storage};
  for (std::size_t i = 1; i < reduced_count; ++i) {
    merged.shape[1] *= merged.shape[0];
    for (Layout* layout : {static_cast<Layout*>(&merged), static_cast<Layout*>(&result)}) {
      layout->shape.erase(0);
      layout->strides.erase(0);
    }
  }
  if (!spans_ranks(merged)) return Queue::of_this_thread().record(reducing(node, result, merged));

  const View blocks = reduced_blocks(ranks, node, merged, call);
  if (result.size() >= least_spanning_size)
    return record_by_parts(ranks, reducing(node, result, blocks), 1);
  Queue::of_this_thread().record(reducing(node, result, Spread::of(blocks)->whole(blocks, call)));
}

}  // namespace abreast::detail
