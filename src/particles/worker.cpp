#include "particles/worker.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>

#include "cumulative/scan.h"
#include "particles/kernels/rows.h"
#include "sorting/sort_task.h"

namespace abreast::detail {

Block Worker::copy_of(Place from, Index bytes, Index room) const {
  Block copy = allocate(room);
  if (bytes > 0) copy_bytes(copy.start(), from, bytes);
  return copy;
}

std::string Worker::source_for(std::string_view traversal, const std::type_info& work) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(work.name(), nullptr, nullptr, nullptr), std::free);
  return gpu_source_of(fmt::format("{}<{}>", traversal, name.get()));
}

Block Worker::order_of(const Block& keys, DType dtype, Index count) const {
  Block order = allocate_for<Index>(count);
  if (count == 0) return order;
  const Layout input = {dtype, 0, {1, count}, {count, 1}};
  const Layout output = {DType::int64, 0, {1, count}, {count, 1}};
  const std::array arguments = {Argument{&input, keys.start()}, Argument{&output, order.start()}};
  device_.run(Sort({.gives_positions = true}), {device_, arguments, {0, 1}});
  return order;
}

Block Worker::in_order(Place rows, Index row_bytes, const Block& order, Index count) const {
  Block ordered = allocate(count * row_bytes);
  with_word(row_bytes, [&]<class Word>() {
    each(count, kernels::GatherRows<Word>{ordered, rows, order, row_bytes / Index{sizeof(Word)}});
  });
  return ordered;
}

Index Worker::accumulate(Block& counts, Index count) const {
  if (count == 0) return 0;
  constexpr Index word = sizeof(Index);
  // Each argument is so many lines of a length.
  struct Lines {
    Place start;
    Index length;
  };
  const auto scan = [&](Scan::Kind kind, Index lines, std::initializer_list<Lines> places) {
    if (lines == 0 || places.begin()->length == 0) return;
    std::array<Layout, 3> layouts;
    SmallVector<Argument, 3> arguments;
    for (const auto& [start, length] : places) {
      layouts[arguments.size()] = {DType::int64, 0, {lines, length, 1}, {length, 1, 1}};
      arguments.push_back({&layouts[arguments.size()], start});
    }
    device_.run(Scan(kind), {device_, arguments, {0, lines}});
  };

  Block ends = allocate_for<Index>(count);
  constexpr Index block = kernels::block_length;
  const Index blocks = count / block;
  if (blocks < 4) {
    scan(Scan::Kind::sum, 1, {{counts.start(), count}, {ends.start(), count}});
  } else {
    const Block sums = allocate_for<Index>(blocks);
    const Block starts = allocate_for<Index>(blocks);
    scan(Scan::Kind::block_sum, blocks, {{counts.start(), block}, {sums.start(), 1}});
    scan(Scan::Kind::sum, 1, {{sums.start(), blocks}, {starts.start(), blocks}});
    const auto go_on = [&](Index first, Index lines, Index length) {
      const Index done = first * block * word;
      scan(Scan::Kind::sum, lines,
           {{counts + done, length}, {starts + (first - 1) * word, 1}, {ends + done, length}});
    };
    scan(Scan::Kind::sum, 1, {{counts.start(), block}, {ends.start(), block}});
    go_on(1, blocks - 1, block);
    go_on(blocks, 1, count % block);
  }
  counts = std::move(ends);
  return download<Index>(counts + (count - 1) * word, 1)[0];
}

}  // namespace abreast::detail
