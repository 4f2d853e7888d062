#pragma once

#include "particles/kernels/quad.h"

// Works that move the rows of particles: in from arrays, between devices, and out again.
namespace abreast::kernels {

struct NumberRows {
  int64* rows;
  int64 first;

  void operator()(int64 i) const { rows[i] = first + i; }
};

/// Sets `width` of each quad's lanes from `lane` on, to a dense array's rows or else to 0.
template <class T>
struct SetLanes {
  T* quads;
  int lane;
  int width;
  const T* from;

  void operator()(int64 i) const {
    for (int k = 0; k < width; ++k)
      quads[4 * i + lane + k] = from != nullptr ? from[i * width + k] : 0;
  }
};

template <class Word>
struct GatherRows {
  Word* to;
  const Word* from;
  const int64* order;
  int64 width;

  void operator()(int64 i) const {
    for (int64 k = 0; k < width; ++k) to[i * width + k] = from[order[i] * width + k];
  }
};

/// Puts the first `width` words of each row into a dense array, which has the rows from `first` on.
template <class Word>
struct ScatterRows {
  Word* to;
  const Word* from;
  const int64* rows;
  int64 first;
  int64 stride;
  int64 width;

  void operator()(int64 i) const {
    for (int64 k = 0; k < width; ++k) to[(rows[i] - first) * width + k] = from[i * stride + k];
  }
};

/// Takes quads at even distances.
template <class T>
struct Sample {
  Quad<double>* to;
  const Quad<T>* from;
  double spacing;

  void operator()(int64 i) const {
    const Quad<T> q = from[int64((double(i) + 0.5) * spacing)];
    to[i] = {q.x, q.y, q.z, q.w};
  }
};

template <class T>
struct Narrow {
  Quad<T>* to;
  const Quad<double>* from;

  void operator()(int64 i) const {
    to[i] = {T(from[i].x), T(from[i].y), T(from[i].z), T(from[i].w)};
  }
};

/// Counts the cuts that each of some values has reached.
template <class Value>
struct FindOwners {
  uint32* owners;
  const Value* values;
  int64 stride;
  const double* cuts;
  int64 cut_count;

  void operator()(int64 i) const {
    const auto value = double(values[i * stride]);
    owners[i] = uint32(end_of_run(0, cut_count, [&](int64 k) { return cuts[k] <= value; }));
  }
};

/// For each key, where it begins among sorted ones.
struct FindStarts {
  uint32* starts;
  const uint32* sorted;
  int64 count;

  void operator()(int64 index) const {
    const auto key = uint32(index);
    starts[key] = uint32(end_of_run(0, count, [&](int64 i) { return sorted[i] < key; }));
  }
};

}  // namespace abreast::kernels
