#pragma once

#include "particles/kernels/quad.h"

// The shape of a tree: bodies in the order of a curve through space, cut into octants.
namespace abreast::kernels {

/// Gives a place 63 bits along each axis, which choose its octants from the top down.
struct Cube {
  static constexpr int levels = 63;
  static constexpr int levels_of_key = 21;

  double low[3];
  double steps_per_length;

  template <class T>
  uint64 steps(const Quad<T>& p, int axis) const {
    return uint64(int64((p[axis] - low[axis]) * steps_per_length));
  }
  template <class T>
  uint64 differences(const Quad<T>& a, const Quad<T>& b) const {
    return (steps(a, 0) ^ steps(b, 0)) | (steps(a, 1) ^ steps(b, 1)) | (steps(a, 2) ^ steps(b, 2));
  }
};

/// Puts two zeros before each of 21 bits.
inline uint64 spread(uint64 bits) {
  bits = (bits | bits << 32) & 0x001f00000000ffff;
  bits = (bits | bits << 16) & 0x001f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

/// The place along Hilbert's curve, by Skilling's method (2004). Unlike Morton's curve it never
/// jumps, so bodies that follow each other make compact groups.
inline uint64 hilbert_key(uint32 x, uint32 y, uint32 z) {
  for (int level = Cube::levels_of_key - 1; level > 0; --level) {
    const uint32 below = (1U << level) - 1;
    const auto turn = [&](uint32& axis) {
      const uint32 flipped = below & -(axis >> level & 1);
      const uint32 swapped = (x ^ axis) & (below ^ flipped);
      x ^= flipped | swapped;
      axis ^= swapped;
    };
    turn(x);
    turn(y);
    turn(z);
  }
  uint64 key = spread(x) << 2 | spread(y) << 1 | spread(z);
  for (int shift = 1; shift < 64; shift *= 2) key ^= key >> shift;
  return key;
}

/// Keys for the `word`th third of the levels.
template <class T>
struct FindKeys {
  uint64* keys;
  const Quad<T>* position;
  const int64* order;  ///< or null
  Cube cube;
  int word;

  void operator()(int64 i) const {
    const Quad<T> p = position[order != nullptr ? order[i] : i];
    const auto bits = [&](int axis) {
      constexpr int width = Cube::levels_of_key;
      return uint32(cube.steps(p, axis) >> (2 - word) * width) & ((1U << width) - 1);
    };
    keys[i] = hilbert_key(bits(0), bits(1), bits(2));
  }
};

/// Looks for long runs of bodies that the first key does not tell apart, and later ones would.
template <class T>
struct FindCrowds {
  static constexpr int64 run = 256;

  struct Sum {
    int64 count = 0;

    void add(const Sum& other) { count += other.count; }
  };

  const Quad<T>* position;
  const int64* order;
  Cube cube;

  void operator()(int64 i, Sum& sum) const {
    const uint64 bits = cube.differences(position[order[i * run]], position[order[i * run + run]]);
    sum.count += bits != 0 && bits >> (Cube::levels - Cube::levels_of_key) == 0 ? 1 : 0;
  }
};

/// A node's bodies follow each other, and so do its children.
struct alignas(16) Branch {
  uint32 first_body;
  uint32 bodies;
  uint32 first_child;
  uint32 children;
};

/// Cuts the nodes of one level at the first digit in which their keys differ. An index is a node
/// and one of eight children, whose end it finds. A leaf's children are all empty.
struct CutBranches {
  static constexpr uint32 most_in_leaf = 16;

  const Branch* branches;
  const uint64* keys[3];  ///< sorted. Later words may be null
  uint32* cuts;

  void operator()(int64 i) const {
    const Branch branch = branches[i / 8];
    const auto digit = uint32(i % 8);
    const int64 begin = branch.first_body;
    const int64 end = begin + branch.bodies;
    cuts[i] = branch.first_body;
    if (branch.bodies <= most_in_leaf) return;
    for (const uint64* word : keys) {
      const uint64 differing = word != nullptr ? word[begin] ^ word[end - 1] : 0;
      if (differing == 0) continue;
      int shift = 0;
      while (differing >> shift > 7) shift += 3;
      cuts[i] =
          uint32(end_of_run(begin, end, [&](int64 k) { return (word[k] >> shift & 7) <= digit; }));
      return;
    }
    cuts[i] = uint32(begin + int64(branch.bodies) * (digit + 1) / 8);
  }
};

/// With no `first_child` it only counts them.
struct AddChildren {
  Branch* branches;
  int64 first;
  int64 first_child;
  const uint32* cuts;
  int64* ends;

  void operator()(int64 i) const {
    Branch branch = branches[first + i];
    branch.first_child = first_child > 0 ? uint32(first_child + begin_of(ends, i)) : 0;
    uint32 begin = branch.first_body;
    for (int digit = 0; digit < 8; ++digit) {
      const uint32 end = cuts[8 * i + digit];
      if (end == begin) continue;
      if (first_child > 0)
        branches[branch.first_child + branch.children] = {begin, end - begin, 0, 0};
      ++branch.children;
      begin = end;
    }
    if (first_child > 0) {
      branches[first + i] = branch;
    } else {
      ends[i] = branch.children;
    }
  }
};

/// Bodies that walk a tree together.
template <class T>
struct Group {
  Quad<T> low;
  Quad<T> high;
  uint32 first;
  uint32 count;
};

/// Cuts the largest nodes that have only a few groups' bodies into groups. With no `groups` it only
/// counts them.
template <class T>
struct FindGroups {
  const Branch* branches;
  uint32 group_size;
  int64* ends;
  Group<T>* groups;

  void operator()(int64 i) const {
    const uint32 most = 8 * group_size;
    int64 next = groups != nullptr ? begin_of(ends, i) : 0;
    const auto cut = [&](const Branch& small) {
      for (uint32 done = 0; done < small.bodies; done += group_size, ++next) {
        if (groups == nullptr) continue;
        groups[next].first = small.first_body + done;
        groups[next].count = lesser(group_size, small.bodies - done);
      }
    };
    const Branch branch = branches[i];
    if (i == 0 && branch.bodies <= most) cut(branch);
    for (uint32 k = 0; branch.bodies > most && k < branch.children; ++k) {
      const Branch child = branches[branch.first_child + k];
      if (child.bodies <= most) cut(child);
    }
    if (groups == nullptr) ends[i] = next;
  }
};

template <class T>
struct BoundGroups {
  Group<T>* groups;
  const Quad<T>* bodies;

  void operator()(int64 i) const {
    Group<T> group = groups[i];
    group.low = group.high = bodies[group.first];
    for (uint32 k = 1; k < group.count; ++k) {
      const Quad<T> body = bodies[group.first + k];
      for (int axis = 0; axis < 3; ++axis) {
        group.low[axis] = lesser(group.low[axis], body[axis]);
        group.high[axis] = greater(group.high[axis], body[axis]);
      }
    }
    groups[i] = group;
  }
};

}  // namespace abreast::kernels
