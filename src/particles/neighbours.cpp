#include "particles/neighbours.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "particles/kernels/rows.h"
#include "particles/loops.h"

namespace abreast::detail {
namespace {

using kernels::CellGrid;
using kernels::NeighbourLists;
using kernels::uint32;

CellGrid grid_for(const kernels::Bounds& bounds, Index count, double reach) {
  const auto layers = [](int axis) { return axis == 0 ? CellGrid::layers_along_x : 1; };
  double reaches[3];
  for (int axis = 0; axis < 3; ++axis)
    reaches[axis] = std::min(std::ceil(bounds.extent(axis) / reach), 0x1p20) + 2;
  const double most_cells = std::min(2 * static_cast<double>(count) + 256, 0x1p30);
  while (reaches[0] * reaches[1] * reaches[2] * layers(0) > most_cells) {
    double& longest = *std::ranges::max_element(reaches);
    longest = std::floor(0.8 * longest);
  }
  CellGrid grid = {1 / reach};
  for (int axis = 0; axis < 3; ++axis)
    grid.size[axis] = reaches[axis] < 3 ? 1 : static_cast<int>(reaches[axis]) * layers(axis);
  return grid;
}

struct Binning {
  Binning(const Worker& worker, const Block& position, Index count, double reach)
      : grid(grid_for(worker.sum<kernels::Survey>(count, position).bounds, count, reach)),
        cells(worker.allocate_for<uint32>(count)) {
    worker.each<kernels::FindCells>(count, cells, position, grid);
    order = worker.order_of(cells, DType::uint32, count);
  }

  CellGrid grid;
  Block cells;
  Block order;
};

}  // namespace

void sort_by_cells(const Worker& worker, Shard& shard, double reach) {
  shard.reorder(worker, Binning(worker, shard.position(), shard.count, reach).order);
}

void Neighbours::clear() {
  entries_ = {};
  room_ends_ = {};
  counts_ = {};
}

// A negative room fits each block to its counts.
void Neighbours::make_room(const Worker& worker, Index count, Index even_room) {
  const Index blocks = divide_up(count, NeighbourLists::block);
  entries_ = {};
  room_ends_ = worker.allocate_for<Index>(blocks);
  worker.each(blocks, kernels::MeasureRoom{room_ends_, counts_, count, even_room});
  entries_ =
      worker.allocate_for<uint32>(NeighbourLists::block * worker.accumulate(room_ends_, blocks));
}

void Neighbours::find(const Worker& worker, const Shard& shard, double reach) {
  const Index count = shard.count;
  const Index all = count + shard.ghosts;
  // Rounding must not put a pair two cells apart.
  Binning binning(worker, shard.position(), all, reach * (1 + 1e-6));
  const Block starts = worker.allocate_for<uint32>(binning.grid.count() + 1);
  worker.each(
      binning.grid.count() + 1,
      kernels::FindStarts{
          starts, worker.in_order(binning.cells.start(), sizeof(uint32), binning.order, all), all});
  const Index padded = round_up(all, NeighbourLists::block) + NeighbourLists::block;
  const Index stride = worker.is_on_gpu() ? 1 : padded;
  const Block coordinates = worker.allocate_quads(padded);
  const Block rows = worker.allocate_for<uint32>(padded);
  worker.each<kernels::LineUp>(all, coordinates, worker.is_on_gpu() ? 4 : 1, stride, rows,
                               shard.position(), binning.order);
  binning.order = {};

  counts_ = worker.allocate_for<uint32>(count);
  const auto search = [&](Index even_room) {
    make_room(worker, count, even_room);
    worker.with_real([&]<class T>() {
      const Program program = {
          particle_loops(worker.dtype()).cells,
          gpu_source_of(fmt::format("GoThroughCells<{}>", to_string(worker.dtype())))};
      worker.launch(
          program,
          kernels::Search<T>{shard.position(), binning.cells, count, binning.grid, T(reach * reach),
                             coordinates, stride, rows, starts, lists()},
          {count, 64, count, 128});
    });
  };
  search(likely_room_);
  const auto [total, most] = worker.sum(count, kernels::CountNeighbours{counts_});
  if (most > likely_room_) search(-1);
  pairs_ = total;
  const Index room = round_up(most + most / 16, NeighbourLists::grain);
  likely_room_ = room * count <= 2 * total + NeighbourLists::grain * count ? room : 0;
}

}  // namespace abreast::detail
