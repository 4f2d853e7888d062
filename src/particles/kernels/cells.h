#pragma once

#include "particles/kernels/quad.h"

// The search for each particle's neighbours.
namespace abreast::kernels {

/// Cells as wide as the reach of the search, but thinner along x, where they lie side by side in
/// memory. The grid repeats through all of space, so far outliers need no cells of their own.
struct CellGrid {
  static constexpr int layers_along_x = 4;

  double cells_per_length = 0;
  /// 1, or more than one search spans.
  int size[3] = {1, 1, 1};

  int64 count() const { return int64(size[0]) * size[1] * size[2]; }

  int place(double coordinate, int axis) const {
    const double scaled = coordinate * cells_per_length * (axis == 0 ? layers_along_x : 1);
    const auto cell = int64(math::floor(lesser(greater(scaled, -0x1p52), 0x1p52)));
    return int(uint64(cell + (int64(1) << 52)) % uint32(size[axis]));
  }
  template <class T>
  uint32 cell_of(const Quad<T>& p) const {
    return (uint32(place(p.z, 2)) * size[1] + place(p.y, 1)) * size[0] + place(p.x, 0);
  }

  /// Calls `visit(begin, end)` for runs of cells that hold all within reach of a cell.
  template <class Visit>
  void for_each_run_near(uint32 cell, Visit visit) const {
    const int at[3] = {int(cell % size[0]), int(cell / size[0] % size[1]),
                       int(cell / size[0] / size[1])};
    const auto span = [&](int axis, int layers) { return size[axis] > 1 ? layers : 0; };
    const auto wrapped = [&](int axis, int step) {
      const int to = at[axis] + step;
      return to < 0 ? to + size[axis] : to >= size[axis] ? to - size[axis] : to;
    };
    const uint32 first = wrapped(0, -span(0, layers_along_x));
    const uint32 last = wrapped(0, span(0, layers_along_x));
    for (int z = -span(2, 1); z <= span(2, 1); ++z) {
      for (int y = -span(1, 1); y <= span(1, 1); ++y) {
        const uint32 row = (uint32(wrapped(2, z)) * size[1] + wrapped(1, y)) * size[0];
        visit(row + first, row + (first <= last ? last + 1 : size[0]));
        if (first > last) visit(row, row + last + 1);
      }
    }
  }
};

template <class T>
struct FindCells {
  uint32* cells;
  const Quad<T>* position;
  CellGrid grid;

  void operator()(int64 i) const { cells[i] = grid.cell_of(position[i]); }
};

/// Copies particles in the order of their cells, `step` apart and with their axes `stride` apart.
template <class T>
struct LineUp {
  T* coordinates;
  int64 step;
  int64 stride;
  uint32* rows;
  const Quad<T>* position;
  const int64* order;

  void operator()(int64 i) const {
    const Quad<T> p = position[order[i]];
    for (int axis = 0; axis < 3; ++axis) coordinates[i * step + axis * stride] = p[axis];
    rows[i] = uint32(order[i]);
  }
};

/// The rows of each particle's neighbours. The particles of a block have equal room, in which each
/// kind of device has its own order.
struct NeighbourLists {
  static constexpr int block = 32;
  /// Room is a multiple of this, and so of any CPU's lanes.
  static constexpr int grain = 16;

  uint32* entries;
  const int64* room_ends;  ///< the running sum of the room of one particle of each block
  uint32* counts;

  uint32* block_of(int64 i) const { return entries + block * begin_of(room_ends, i / block); }
  uint32 room_of(int64 i) const {
    return uint32(room_ends[i / block] - begin_of(room_ends, i / block));
  }
};

/// Gives each block the room `even`, or if that is negative, what its counts need.
struct MeasureRoom {
  int64* room;
  const uint32* counts;
  int64 count;
  int64 even;

  void operator()(int64 block) const {
    constexpr int grain = NeighbourLists::grain;
    const int64 first = block * NeighbourLists::block;
    auto most = greater<int64>(even, 0);
    for (int64 i = first; even < 0 && i < lesser(first + NeighbourLists::block, count); ++i)
      most = greater<int64>(most, counts[i]);
    room[block] = (most + grain - 1) / grain * grain;
  }
};

struct CountNeighbours {
  struct Sum {
    int64 total = 0;
    int64 most = 0;

    void add(const Sum& other) {
      total += other.total;
      most = greater(most, other.most);
    }
  };

  const uint32* counts;

  void operator()(int64 i, Sum& sum) const { sum.add({counts[i], counts[i]}); }
};

/// The arguments of a traversal that counts all neighbours, and lists those that have room.
template <class T>
struct Search {
  const Quad<T>* position;
  const uint32* cells;
  int64 count;
  CellGrid grid;
  T reach_squared;
  // As `LineUp` leaves them: quads for a GPU, and for the CPU an array for each axis. Reads may go
  // past the end by a block.
  const T* coordinates;
  int64 stride;
  const uint32* rows;
  const uint32* cell_starts;
  NeighbourLists lists;
};

}  // namespace abreast::kernels
