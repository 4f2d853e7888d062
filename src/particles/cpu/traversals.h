#pragma once

#include "particles/cpu/lanes.h"
#include "particles/kernels/multipoles.h"

// How the CPU goes through pairs. Each function does a range of its work's items.
namespace abreast::kernels {

/// Some own particles, one in each lane, and their sums.
template <class T, class Law>
struct Targets {
  using V = Vector<T>;

  Quad<V> own[Law::quads];
  V sum[Law::sums];

  /// Lanes that would pass `end` repeat the last particle.
  void fetch(const Pairs<T>& work, int64 first, int64 end) {
    for (int q = 0; q < Law::quads; ++q)
      own[q] = gather(work.own[q], [&](int k) { return lesser(first + k, end - 1); });
    for (V& lanes : sum) lanes = V();
  }

  /// Sums of a few terms at a time stay in registers, and lose fewer digits.
  template <class Terms>
  void add(Terms terms) {
    V part[Law::sums] = {};
    terms(part);
    for (int k = 0; k < Law::sums; ++k) sum[k] += part[k];
  }

  void meet(const Law& law, V* part, const Pairs<T>& work, int64 begin, int64 end) const {
    for (int64 j = begin; j < end; ++j) {
      Quad<V> other[Law::quads];
      for (int q = 0; q < Law::quads; ++q) other[q] = in_all_lanes(work.other[q][j]);
      add_pair(law, part, own, other);
    }
  }

  void put(const Law& law, const Pairs<T>& work, int64 first, int64 end, int64 slice, bool adds) {
    for (int64 i = first; i < lesser(first + lane_count<T>, end); ++i) {
      T sums[Law::sums];
      for (int k = 0; k < Law::sums; ++k) sums[k] = sum[k][i - first];
      work.put(law, i, sums, slice, adds);
    }
  }
};

/// An item is a tile and a slice.
template <class T, class Law>
[[gnu::flatten]] void go_through_all(const void* arguments, int64 begin, int64 end) {
  constexpr int lanes = lane_count<T>;
  constexpr int tile = EveryPair<T>::cpu_tile;
  constexpr int64 block = 512;
  const auto& work = *static_cast<const EveryPair<T>*>(arguments);
  const Law law = work.template law<Law>();
  for (int64 item = begin; item < end; ++item) {
    const int64 first = item / work.slices * tile;
    const int64 slice = item % work.slices;
    const int vectors = int(lesser<int64>(tile, work.count - first) + lanes - 1) / lanes;
    Targets<T, Law> targets[tile / lanes];
    for (int64 v = 0; v < vectors; ++v) targets[v].fetch(work, first + v * lanes, work.count);
    const int64 last = lesser((slice + 1) * work.slice_length, work.other_count);
    for (int64 j = slice * work.slice_length; j < last; j += block) {
      for (int v = 0; v < vectors; ++v) {
        targets[v].add(
            [&](auto* part) { targets[v].meet(law, part, work, j, lesser(j + block, last)); });
      }
    }
    for (int64 v = 0; v < vectors; ++v)
      targets[v].put(law, work, first + v * lanes, work.count, slice, /*adds=*/false);
  }
}

/// Lays the bodies of some leaves side by side, and returns their number.
template <class T>
int copy_bodies(Quad<T>* to, const TreePairs<T>& work, const uint32* leaves, int leaf_count) {
  int count = 0;
  for (int k = 0; k < leaf_count; ++k) {
    const Branch leaf = work.nodes[leaves[k]].branch;
    for (uint32 j = 0; j < leaf.bodies; ++j) to[count++] = work.other[0][leaf.first_body + j];
  }
  return count;
}

/// An item is a group. Its walk lists nodes, and each vector of its bodies goes through the lists.
template <class T, class Law>
[[gnu::flatten]] void go_through_tree(const void* arguments, int64 begin, int64 end) {
  constexpr int lanes = lane_count<T>;
  constexpr int longest = 256;
  const auto& work = *static_cast<const TreePairs<T>*>(arguments);
  const Law law = work.template law<Law>();
  for (int64 item = begin; item < end; ++item) {
    const Group<T> group = work.groups[item];
    const int64 last = int64(group.first) + group.count;
    const int vectors = (int(group.count) + lanes - 1) / lanes;
    Targets<T, Law> targets[TreePairs<T>::cpu_group / lanes];
    for (int v = 0; v < vectors; ++v) targets[v].fetch(work, group.first + v * lanes, last);

    uint32 far[longest + 8];
    uint32 near[longest + 8];
    uint32 stack[8 * TreePairs<T>::most_levels];
    int far_count = 0;
    int near_count = 0;
    int height = 0;
    // With no branch, as none could be foreseen.
    const auto sort_out = [&](uint32 index) {
      const TreeNode<T>& node = work.nodes[index];
      const int is_open = is_far(node.cell[0], group.low, group.high) ? 0 : 1;
      const int is_leaf = node.branch.children == 0 ? 1 : 0;
      far[far_count] = near[near_count] = stack[height] = index;
      far_count += 1 - is_open;
      near_count += is_open & is_leaf;
      height += is_open & (1 - is_leaf);
    };
    for (sort_out(0); height + far_count + near_count > 0; far_count = near_count = 0) {
      while (height > 0 && greater(far_count, near_count) < longest) {
        const Branch branch = work.nodes[stack[--height]].branch;
        for (uint32 k = 0; k < branch.children; ++k) sort_out(branch.first_child + k);
      }
      Quad<T> bodies[(longest + 8) * CutBranches::most_in_leaf];
      const int body_count = copy_bodies(bodies, work, near, near_count);
      for (int v = 0; v < vectors; ++v) {
        const Quad<Vector<T>> own = targets[v].own[0];
        targets[v].add([&](auto* part) {
          for (int k = 0; k < far_count; ++k) law.add_cell(part, own, work.nodes[far[k]].cell);
          for (int k = 0; k < body_count; ++k) {
            const Quad<Vector<T>> other = in_all_lanes(bodies[k]);
            add_pair(law, part, &own, &other);
          }
        });
      }
    }
    for (int v = 0; v < vectors; ++v)
      targets[v].put(law, work, group.first + v * lanes, last, 0, work.adds);
  }
}

inline uint32* list_of(const NeighbourLists& lists, int64 i) {
  return lists.block_of(i) + i % NeighbourLists::block * lists.room_of(i);
}

/// An item is a particle. Its list is filled up to whole vectors with its own row.
template <class T>
[[gnu::flatten]] void go_through_cells(const void* arguments, int64 begin, int64 end) {
  using V = Vector<T>;
  constexpr int lanes = lane_count<T>;
  constexpr int longest = 512;
  const Search<T> work = *static_cast<const Search<T>*>(arguments);
  const V numbers = lane_numbers<T>();
  const V reach = work.reach_squared - V();
  for (int64 i = begin; i < end; ++i) {
    const Quad<V> own = in_all_lanes(work.position[i]);
    uint32* list = list_of(work.lists, i);
    const uint32 room = work.lists.room_of(i);
    uint32 count = 0;
    uint32 found[longest + lanes];
    int found_count = 0;
    const auto hand_in = [&] {
      int place = found_count;
      for (int k = 0; k < found_count; ++k)
        place = lesser(place, found[k] == uint32(i) ? k : longest + lanes);
      if (place < found_count) found[place] = found[--found_count];
      if (count + found_count <= room)
        __builtin_memcpy(list + count, found, found_count * sizeof(uint32));
      count += found_count;
      found_count = 0;
    };
    work.grid.for_each_run_near(work.cells[i], [&](uint32 first_cell, uint32 end_cell) {
      const int64 last = work.cell_starts[end_cell];
      for (int64 j = work.cell_starts[first_cell]; j < last; j += lanes) {
        const T* x = work.coordinates + j;
        const Quad<V> d = separation(
            own, {load<V>(x), load<V>(x + work.stride), load<V>(x + 2 * work.stride), V()});
        found_count += keep_where_less<T>(found + found_count, work.rows + j, dot(d, d),
                                          numbers < T(last - j) ? reach : V());
        if (found_count >= longest) hand_in();
      }
    });
    hand_in();
    work.lists.counts[i] = count;
    for (; count % lanes != 0 && count < room; ++count) list[count] = uint32(i);
  }
}

/// An item is a particle, whose neighbours fill the lanes.
template <class T, class Law>
[[gnu::flatten]] void go_through_lists(const void* arguments, int64 begin, int64 end) {
  using V = Vector<T>;
  constexpr T far_away = T(sizeof(T) == 4 ? 0x1p60 : 0x1p500);
  const auto& work = *static_cast<const ListedPairs<T>*>(arguments);
  const Law law = work.template law<Law>();
  const V numbers = lane_numbers<T>();
  for (int64 i = begin; i < end; ++i) {
    Quad<V> own[Law::quads];
    for (int q = 0; q < Law::quads; ++q) own[q] = in_all_lanes(work.own[q][i]);
    V sum[Law::sums] = {};
    const uint32* list = list_of(work.lists, i);
    V left = T(work.lists.counts[i]) - numbers;
    for (const uint32* last = list + work.lists.counts[i]; list < last; list += lane_count<T>) {
      Quad<V> other[Law::quads];
      for (int q = 0; q < Law::quads; ++q)
        other[q] = gather(work.other[q], [&](int k) { return list[k]; });
      other[0].x = left > 0 ? other[0].x : far_away - V();
      left -= lane_count<T>;
      add_pair(law, sum, own, other);
    }
    T sums[Law::sums];
    for (int k = 0; k < Law::sums; ++k) sums[k] = sum_of(sum[k]);
    work.put(law, i, sums);
  }
}

}  // namespace abreast::kernels
