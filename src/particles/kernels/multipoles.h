#pragma once

#include "particles/kernels/laws.h"
#include "particles/kernels/octree.h"

// What a tree knows of the mass in each node, and from where that is enough.
namespace abreast::kernels {

/// Powers of two, by which gravity's lengths and masses are multiplied without rounding.
struct Units {
  double length = 1;
  double mass = 1;
};

template <class T>
struct ToBodies {
  Quad<T>* bodies;
  const Quad<T>* position;
  const int64* order;  ///< or null
  Units units;

  void operator()(int64 i) const {
    const Quad<T> p = position[order != nullptr ? order[i] : i];
    bodies[i] = {T(p.x * units.length), T(p.y * units.length), T(p.z * units.length),
                 T(p.w * units.mass)};
  }
};

/// Turns the sums of `GravityLaw` into results, in the user's units.
template <class T>
struct FromBodies {
  Quad<T>* results;
  const Quad<T>* sums;
  int64 count;
  const Quad<T>* position;
  const int64* order;  ///< or null
  Units units;
  double constant;
  double softening;
  bool measures;

  void operator()(int64 i) const {
    const int64 row = order != nullptr ? order[i] : i;
    const double per_mass = constant / units.mass;
    const double scale = per_mass * units.length * units.length;
    const Quad<T> sum = sums[i];
    Quad<T> result = {T(sum.x * scale), T(sum.y * scale), T(sum.z * scale), 0};
    if (measures) {
      const Quad<T> p = position[row];
      const double coincident = sums[count + i].x - T(p.w * units.mass);
      const double depth = sum.w * units.length + (softening > 0 ? coincident / softening : 0);
      result.w = T(-per_mass * depth);
      results[count + row] = {p.w * result.w / 2, p.w * dot(p, result), 0, 0};
    }
    results[row] = result;
  }
};

struct MassMoments {
  double mass = 0;
  double centre[3] = {};
  double second[6] = {};  ///< about the centre: xx, yy, zz, yz, xz, xy
  double radius = 0;      ///< around the centre, of all its bodies
  Bounds bounds;

  template <class T>
  static MassMoments of(const Quad<T>& body) {
    return {body.w,
            {body.x, body.y, body.z},
            {},
            0,
            {{body.x, body.y, body.z}, {body.x, body.y, body.z}}};
  }

  /// Of `count` parts together.
  template <class Part>
  static MassMoments of(uint32 count, Part part) {
    MassMoments all;
    // Offsets from one part keep their digits far from the origin.
    const MassMoments first = part(0);
    for (uint32 k = 0; k < count; ++k) {
      const MassMoments& one = part(k);
      all.mass += one.mass;
      all.bounds.add(one.bounds);
      for (int axis = 0; axis < 3; ++axis)
        all.centre[axis] += one.mass * (one.centre[axis] - first.centre[axis]);
    }
    double corner = 0;
    for (int axis = 0; axis < 3; ++axis) {
      double& centre = all.centre[axis];
      centre = first.centre[axis] + (all.mass > 0 ? centre / all.mass : 0);
      const double side = greater(centre - all.bounds.low[axis], all.bounds.high[axis] - centre);
      corner += side * side;
    }
    for (uint32 k = 0; k < count; ++k) all.add_around_centre(part(k));
    all.radius = lesser(all.radius, math::sqrt(corner));
    return all;
  }

 private:
  void add_around_centre(const MassMoments& one) {
    const double x = one.centre[0] - centre[0];
    const double y = one.centre[1] - centre[1];
    const double z = one.centre[2] - centre[2];
    const double products[6] = {x * x, y * y, z * z, y * z, x * z, x * y};
    for (int k = 0; k < 6; ++k) second[k] += one.second[k] + one.mass * products[k];
    radius = greater(radius, math::sqrt(x * x + y * y + z * z) + one.radius);
  }
};

/// For the nodes of one level, whose children have theirs.
template <class T>
struct FindMoments {
  MassMoments* moments;
  const Branch* branches;
  const Quad<T>* bodies;
  int64 first;

  void operator()(int64 i) const {
    const Branch branch = branches[first + i];
    const auto child = [&](uint32 k) -> const MassMoments& {
      return moments[branch.first_child + k];
    };
    const auto body = [&](uint32 k) { return MassMoments::of(bodies[branch.first_body + k]); };
    moments[first + i] = branch.children > 0 ? MassMoments::of(branch.children, child)
                                             : MassMoments::of(branch.bodies, body);
  }
};

template <class T>
struct TreeNode {
  /// The centre, and the square of the distance from which this will do for the bodies. Then three
  /// times the second moments: xx, yy, zz with the mass, and yz, xz, xy with half of their trace.
  Quad<T> cell[3];
  Branch branch;
};

// The host allocates what a GPU fills, so both compilers must agree.
static_assert(sizeof(Group<float>) == 48 && sizeof(Group<double>) == 80);
static_assert(sizeof(TreeNode<float>) == 64 && sizeof(TreeNode<double>) == 112);
static_assert(sizeof(MassMoments) == 136 && alignof(Quad<float>) == 16);

template <class T>
bool is_far(const Quad<T>& centre, const Quad<T>& low, const Quad<T>& high) {
  Quad<T> gap = {};
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = greater(greater(low[axis] - centre[axis], centre[axis] - high[axis]), T(0));
  return dot(gap, gap) > centre.w;
}

/// Lets no node add more than about `error` to an acceleration, or span more than `angle`.
template <class T>
struct MakeNodes {
  TreeNode<T>* nodes;
  const MassMoments* moments;
  const Branch* branches;
  double error;
  double angle;

  void operator()(int64 i) const {
    const MassMoments& m = moments[i];
    const double* q = m.second;
    const double trace = q[0] + q[1] + q[2];
    const Quad<T> centre = {T(m.centre[0]), T(m.centre[1]), T(m.centre[2]), 0};
    double rounding = 0;
    for (int axis = 0; axis < 3; ++axis) rounding += math::fabs(m.centre[axis] - centre[axis]);
    // The first terms left out: the octupole, and the dipole about the centre as it is rounded.
    const auto distance_for = [&](double moment, double power) {
      return moment > 0 ? math::exp(math::log(moment / error) / power) : 0;
    };
    const double distance = greater(
        greater((m.radius + rounding) / angle, m.radius / 2 + distance_for(trace * m.radius, 5)),
        distance_for(8 * m.mass * rounding, 3));
    nodes[i] = {{{centre.x, centre.y, centre.z, T(lesser(distance * distance, 0x1p100))},
                 {T(3 * q[0]), T(3 * q[1]), T(3 * q[2]), T(m.mass)},
                 {T(3 * q[3]), T(3 * q[4]), T(3 * q[5]), T(1.5 * trace)}},
                branches[i]};
  }
};

/// Counts the children and the bodies that walks from within some bounds may need.
template <class T>
struct CountExports {
  const TreeNode<T>* nodes;
  Bounds bounds;
  int64* children;
  int64* bodies;

  void operator()(int64 i) const {
    const auto corner = [](const double* p) { return Quad<T>{T(p[0]), T(p[1]), T(p[2]), 0}; };
    const bool is_open = !is_far(nodes[i].cell[0], corner(bounds.low), corner(bounds.high));
    const Branch branch = nodes[i].branch;
    children[i] = is_open ? branch.children : 0;
    bodies[i] = is_open && branch.children == 0 ? branch.bodies : 0;
  }
};

/// Makes a tree of just those.
template <class T>
struct Export {
  TreeNode<T>* to_nodes;
  Quad<T>* to_bodies;
  const TreeNode<T>* nodes;
  const Quad<T>* bodies;
  const int64* child_ends;
  const int64* body_ends;

  Branch pruned(int64 i) const {
    const int64 body = begin_of(body_ends, i);
    const int64 child = begin_of(child_ends, i);
    return {uint32(body), uint32(body_ends[i] - body), uint32(1 + child),
            uint32(child_ends[i] - child)};
  }
  TreeNode<T> copy_of(int64 i) const {
    TreeNode<T> node = nodes[i];
    node.branch = pruned(i);
    if (node.branch.bodies + node.branch.children == 0) node.cell[0].w = -1;  // far from all
    return node;
  }

  void operator()(int64 i) const {
    if (i == 0) to_nodes[0] = copy_of(0);
    const Branch from = nodes[i].branch;
    const Branch to = pruned(i);
    for (uint32 k = 0; k < to.children; ++k)
      to_nodes[to.first_child + k] = copy_of(from.first_child + k);
    for (uint32 k = 0; k < to.bodies; ++k)
      to_bodies[to.first_body + k] = bodies[from.first_body + k];
  }
};

/// The own bodies, group by group, walk a tree of the others.
template <class T>
struct TreePairs : Pairs<T> {
  static constexpr int cpu_group = 32;
  static constexpr int gpu_group = 64;
  static constexpr int gpu_warps = 2;
  /// A warp's stack has at most so many words for each level.
  static constexpr int gpu_stack = 32;
  /// Those of a cube, and those that halve bodies at one place.
  static constexpr int most_levels = Cube::levels + 12;

  const Group<T>* groups;
  int64 group_count;
  const TreeNode<T>* nodes;
  int levels;
  bool adds;
};

}  // namespace abreast::kernels
