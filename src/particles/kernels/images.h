#pragma once

#include "particles/kernels/quad.h"

// Periodic space, and the copies of particles that a device needs around its own.
namespace abreast::kernels {

struct Periods {
  double length[3] = {};  ///< 0 for an open axis
};

template <class T>
struct Wrap {
  Quad<T>* position;
  Periods periods;

  void operator()(int64 i) const {
    Quad<T> p = position[i];
    for (int axis = 0; axis < 3; ++axis) {
      const T length = T(periods.length[axis]);
      if (length == 0 || (p[axis] >= 0 && p[axis] < length)) continue;
      const T rest = math::fmod(p[axis], length);
      p[axis] = rest >= 0 ? rest : rest + length < length ? rest + length : 0;
    }
    position[i] = p;
  }
};

/// A particle, moved by whole periods.
struct alignas(8) Image {
  uint32 row;
  int8 shift[3];
};

/// Finds the images that lie within some bounds. With no `images` it only counts them.
template <class T>
struct FindImages {
  const Quad<T>* position;
  Periods periods;
  Bounds bounds;
  bool takes_unshifted;
  int64* ends;
  Image* images;

  void operator()(int64 i) const {
    if (images != nullptr && ends[i] == begin_of(ends, i)) return;
    const Quad<T> p = position[i];
    int first[3];
    int last[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double length = periods.length[axis];
      const int most = length > 0 ? 1 : 0;
      const double low = bounds.low[axis] - p[axis];
      const double high = bounds.high[axis] - p[axis];
      first[axis] = -length >= low ? -most : 0 >= low ? 0 : length >= low ? 1 : 2;
      last[axis] = length <= high ? most : 0 <= high ? 0 : -length <= high ? -1 : -2;
    }
    int64 next = images != nullptr ? begin_of(ends, i) : 0;
    for (int z = first[2]; z <= last[2]; ++z) {
      for (int y = first[1]; y <= last[1]; ++y) {
        for (int x = first[0]; x <= last[0]; ++x) {
          if (x == 0 && y == 0 && z == 0 && !takes_unshifted) continue;
          if (images != nullptr) images[next] = {uint32(i), {int8(x), int8(y), int8(z)}};
          ++next;
        }
      }
    }
    if (images == nullptr) ends[i] = next;
  }
};

template <class T>
struct PlaceImages {
  Quad<T>* to;
  const Quad<T>* position;
  const Image* images;
  Periods periods;

  void operator()(int64 i) const {
    const Image image = images[i];
    Quad<T> p = position[image.row];
    for (int axis = 0; axis < 3; ++axis) p[axis] += T(image.shift[axis]) * T(periods.length[axis]);
    to[i] = p;
  }
};

template <class Word>
struct CopyToImages {
  Word* to;
  const Word* from;
  const Image* images;
  int64 width;

  void operator()(int64 i) const {
    for (int64 k = 0; k < width; ++k) to[i * width + k] = from[images[i].row * width + k];
  }
};

}  // namespace abreast::kernels
