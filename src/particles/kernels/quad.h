#pragma once

#include "kernels/numbers.h"
#include "kernels/real_math.h"

// The headers in this folder are compiled for the CPU and by NVRTC, like those in kernels/.
//
// A *work* is a struct of arguments whose call operator does one index. One that has a `Sum` is a
// reduction.
namespace abreast::kernels {

/// A vector and one more number, which one wide load fetches.
template <class T>
struct alignas(sizeof(T) > 16 ? sizeof(T) : 16) Quad {
  T x, y, z, w;

  T& operator[](int i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  T operator[](int i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
};

template <class T>
T dot(const Quad<T>& a, const Quad<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
Quad<T> separation(const Quad<T>& from, const Quad<T>& to) {
  return {to.x - from.x, to.y - from.y, to.z - from.z, T()};
}

// For numbers, and for vectors of lanes.
template <class V>
V lesser(V a, V b) {
  return a < b ? a : b;
}
template <class V>
V greater(V a, V b) {
  return a > b ? a : b;
}

inline constexpr double farthest = 0x1.fffffffffffffp1023;

/// A box along the axes, empty at first.
struct Bounds {
  double low[3] = {farthest, farthest, farthest};
  double high[3] = {-farthest, -farthest, -farthest};

  void add(const Bounds& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = lesser(low[axis], other.low[axis]);
      high[axis] = greater(high[axis], other.high[axis]);
    }
  }
  template <class T>
  void add(const Quad<T>& p) {
    add(Bounds{{p.x, p.y, p.z}, {p.x, p.y, p.z}});
  }
  double extent(int axis) const { return high[axis] > low[axis] ? high[axis] - low[axis] : 0; }
  double extent() const { return greater(greater(extent(0), extent(1)), extent(2)); }
};

/// Finds the bounds of some particles, and the largest mass.
template <class T>
struct Survey {
  struct Sum {
    Bounds bounds;
    double heaviest = 0;

    void add(const Sum& other) {
      bounds.add(other.bounds);
      heaviest = greater(heaviest, other.heaviest);
    }
  };

  const Quad<T>* position;

  void operator()(int64 i, Sum& sum) const {
    const Quad<T> p = position[i];
    sum.bounds.add(p);
    sum.heaviest = greater<double>(sum.heaviest, p.w);
  }
};

/// Where the items of index `i` begin, given the running sums of their counts.
inline int64 begin_of(const int64* ends, int64 i) { return i > 0 ? ends[i - 1] : 0; }

/// The first index from `begin` for which `holds` fails, and fails for all later ones too.
template <class Condition>
int64 end_of_run(int64 begin, int64 end, Condition holds) {
  for (int64 length = end - begin; length > 0;) {
    const int64 half = length / 2;
    const bool is_within = holds(begin + half);
    begin += is_within ? length - half : 0;
    length = half;
  }
  return begin;
}

}  // namespace abreast::kernels
