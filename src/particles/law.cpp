#include "particles/law.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "devices/cpu/tile_loops.h"
#include "particles/kernels/multipoles.h"
#include "particles/kernels/rows.h"
#include "particles/loops.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

Law::Code built_in(const Law::Request& request, std::string_view name, const ItemLoop (&loops)[2]) {
  const std::string law =
      fmt::format("{}<{}, {}>", name, to_string(request.worker.dtype()), request.measures);
  return {{loops[request.measures ? 1 : 0], gpu_source_of(request, law)}};
}

template <class T>
kernels::Pairs<T> pairs_of(const Law& law, const Law::Code& code, const Side& own,
                           const Side& other, const Block& results) {
  const auto second = [](const Side& side) {
    return side.second.address != 0 ? side.second : side.position;
  };
  kernels::Pairs<T> pairs = {{own.position, second(own)},
                             {other.position, second(other)},
                             own.count,
                             results,
                             {{}, code.helper}};
  std::ranges::transform(law.constants, pairs.constants.c, [](double c) { return T(c); });
  return pairs;
}

Law::Code prepare(Worker& worker, const Law& law, Traversal traversal, bool measures,
                  double pairs) {
  worker.cost().add_operations(worker.dtype(), pairs * law.operations, /*slowness=*/1.5);
  return law.code_for({worker, traversal, measures, pairs});
}

Index planes_for(bool measures) { return measures ? 2 : 1; }

/// What the tiles that start among `rows` add to the results of all particles.
Block apply_mutually(Worker& worker, const Law& law, Range rows, const Side& all, bool measures) {
  using Shape = kernels::MutualPairs<double>;
  constexpr Index enough_warps = 32768;
  const Range tiles = {divide_up(rows.begin, Shape::tile), divide_up(rows.end, Shape::tile)};
  const Index half = (divide_up(all.count, Shape::tile) / 2 + 1) * Shape::tile;
  const Index length =
      round_up(divide_up(half * std::max<Index>(tiles.size(), 1), enough_warps), 128);
  const Index slices = divide_up(half, length);
  Block results = worker.allocate_quads(planes_for(measures) * all.count);
  worker.each<kernels::SetLanes>(planes_for(measures) * all.count, results, 0, 4, nullptr);
  const Law::Code code = prepare(worker, law, Traversal::mutual, measures,
                                 static_cast<double>(rows.size()) * static_cast<double>(all.count));
  worker.with_real([&]<class T>() {
    const Index items = tiles.size() * slices;
    worker.launch(code.program,
                  kernels::MutualPairs<T>{pairs_of<T>(law, code, all, all, results), tiles.begin,
                                          tiles.size(), slices, length},
                  {items, 1, 32 * items, Shape::threads});
  });
  return results;
}

}  // namespace

const ParticleLoops& particle_loops(DType dtype) {
  const int i = dtype == DType::float32 ? 0 : 1;
#ifdef __x86_64__
  return for_widest_set(baseline_particles + i, avx2_particles + i, avx512_particles + i);
#else
  return baseline_particles[i];
#endif
}

std::string gpu_source_of(const Law::Request& request, std::string_view law,
                          std::string_view definitions) {
  constexpr std::string_view names[] = {"GoThroughAll", "GoThroughMutual", "GoThroughTree",
                                        "GoThroughLists"};
  return gpu_source_of(fmt::format("{}<{}, {}>", names[std::to_underlying(request.traversal)],
                                   to_string(request.worker.dtype()), law),
                       definitions);
}

Law law_of(const particles::LennardJones& options) {
  using Names = kernels::LennardJonesLaw<double, true>;
  const double s6 = std::pow(options.sigma / options.cutoff, 6);
  std::vector<double> c(Names::shift + 1);
  c[Names::cutoff_squared] = options.cutoff * options.cutoff;
  c[Names::sigma_squared] = options.sigma * options.sigma;
  c[Names::four_epsilon] = 4 * options.epsilon;
  c[Names::shift] = options.shifted ? 4 * options.epsilon * s6 * (s6 - 1) : 0;
  return {std::move(c), 24, [](const Law::Request& request) {
            return built_in(request, "LennardJonesLaw",
                            particle_loops(request.worker.dtype()).lennard_jones);
          }};
}

Law law_of(const particles::Fluid& options, Index dimensions) {
  using Names = kernels::FluidLaw<double>;
  const double h = options.smoothing_length;
  const double speed = options.sound_speed;
  const double peak =
      (dimensions == 2 ? 7 / (4 * h * h) : 21 / (16 * h * h * h)) / std::numbers::pi;
  std::vector<double> c(Names::density_slope + 3);
  c[Names::inverse_support] = 1 / (2 * h);
  c[Names::kernel_slope] = 5 * peak / (h * h);
  c[Names::inverse_rest_density] = 1 / options.rest_density;
  c[Names::stiffness] = options.rest_density * speed * speed / 7;
  c[Names::viscosity] = 2 * options.viscosity * speed * h;
  c[Names::least_r2] = 0.01 * h * h;
  c[Names::diffusion] = 2 * options.diffusion * speed * h;
  for (std::size_t axis = 0; axis < options.gravity.size(); ++axis) {
    c[Names::gravity + axis] = options.gravity[axis];
    c[Names::density_slope + axis] = options.gravity[axis] * options.rest_density / (speed * speed);
  }
  return {
      std::move(c), 70, [](const Law::Request& request) {
        const DType dtype = request.worker.dtype();
        return Law::Code{{particle_loops(dtype).fluid,
                          gpu_source_of(request, fmt::format("FluidLaw<{}>", to_string(dtype)))}};
      }};
}

Law gravity_law(double softening, DType dtype) {
  const double least = dtype == DType::float32 ? 0x1p-80 : 0x1p-600;
  return {{std::max(softening * softening, least)}, 20, [](const Law::Request& request) {
            const ParticleLoops& loops = particle_loops(request.worker.dtype());
            return built_in(request, "GravityLaw",
                            request.traversal != Traversal::tree ? loops.gravity_of_all
                                                                 : loops.gravity_of_tree);
          }};
}

Block apply_to_all(Worker& worker, const Law& law, const Side& own, const Side& other,
                   bool measures) {
  using Shape = kernels::EveryPair<double>;
  // Few particles would leave most of a device idle, so they meet slices of the others.
  const Index tiles = divide_up(own.count, worker.is_on_gpu() ? Shape::gpu_tile : Shape::cpu_tile);
  constexpr Index most_slices = 1024;
  const Index enough = worker.is_on_gpu() ? 4096 : 16;
  const Index length =
      round_up(divide_up(other.count + 1,
                         std::min(divide_up(enough, std::max<Index>(tiles, 1)), most_slices)),
               Index{2} * Shape::gpu_threads);
  const Index slices = std::max<Index>(divide_up(other.count, length), 1);
  const Index quads = planes_for(measures) * own.count;
  Block results = worker.allocate_quads(slices * quads);
  const Law::Code code = prepare(worker, law, Traversal::all, measures,
                                 static_cast<double>(own.count) * static_cast<double>(other.count));
  worker.with_real([&]<class T>() {
    const Index items = tiles * slices;
    worker.launch(code.program,
                  kernels::EveryPair<T>{pairs_of<T>(law, code, own, other, results), other.count,
                                        slices, length},
                  {items, divide_up(1024, length), items * Shape::gpu_threads, Shape::gpu_threads});
  });
  if (slices > 1) worker.each<kernels::AddSlices>(4 * quads, results, 4 * quads, slices);
  return results;
}

Block apply_across_team(Worker& worker, const Law& law, const Side& own, bool measures,
                        Division& division) {
  struct Member {
    Index count;
    Index is_on_gpu;
  };
  const std::vector<Member> members = worker.gather(Member{own.count, worker.is_on_gpu() ? 1 : 0});
  const Index bytes = own.count * worker.quad_bytes();
  const Block position(worker.team().all_gather(own.position, bytes));
  const Block second(own.second.memory != nullptr ? worker.team().all_gather(own.second, bytes)
                                                  : Buffer());
  const Side all = {position.start(), second.start(), position.bytes() / worker.quad_bytes()};

  // Meeting each pair once needs atomic sums, in no fixed order, and enough tiles to fill a GPU.
  constexpr Index least_for_mutual = 16384;
  const bool is_mutual = all.count >= least_for_mutual && !settings().repeatable &&
                         !std::ranges::contains(members, 0, &Member::is_on_gpu);
  Index first = 0;
  for (Index member = 0; member < worker.rank(); ++member) first += members[member].count;
  Block results;
  division.measure(worker, [&] {
    results = is_mutual ? apply_mutually(worker, law, {first, first + own.count}, all, measures)
                        : apply_to_all(worker, law, own, all, measures);
  });
  if (!is_mutual || worker.members() == 1) return results;

  worker.team().all_reduce(results.start(), results.bytes() / itemsize(worker.dtype()),
                           worker.dtype(), Op::add);
  Block own_results = worker.allocate(planes_for(measures) * bytes);
  for (Index plane = 0; plane < planes_for(measures) && bytes > 0; ++plane)
    copy_bytes(own_results + plane * bytes,
               results + (plane * all.count + first) * worker.quad_bytes(), bytes);
  return own_results;
}

Block apply_to_neighbours(Worker& worker, const Law& law, const Side& own,
                          const Neighbours& neighbours, bool measures) {
  Block results = worker.allocate_quads(planes_for(measures) * own.count);
  const Law::Code code =
      prepare(worker, law, Traversal::lists, measures, static_cast<double>(neighbours.pairs()));
  worker.cost().bytes += static_cast<double>(neighbours.pairs()) * sizeof(kernels::uint32);
  worker.with_real([&]<class T>() {
    worker.launch(
        code.program,
        kernels::ListedPairs<T>{pairs_of<T>(law, code, own, own, results), neighbours.lists()},
        {own.count, 128, own.count, 128});
  });
  return results;
}

Block apply_to_trees(Worker& worker, const Law& law, const Side& own, const Block& groups,
                     Index group_count, std::span<const TreeView> trees, bool measures) {
  using Shape = kernels::TreePairs<double>;
  Block results = worker.allocate_quads(planes_for(measures) * own.count);
  const Law::Code code = law.code_for({worker, Traversal::tree, measures, 0});
  for (const TreeView& tree : trees) {
    const int stack_bytes = Shape::gpu_warps * Shape::gpu_stack * tree.levels * 4;
    worker.with_real([&]<class T>() {
      worker.launch(
          code.program,
          kernels::TreePairs<T>{pairs_of<T>(law, code, own, {tree.bodies}, results), groups,
                                group_count, tree.nodes, tree.levels, &tree != trees.data()},
          {group_count, 1, 32 * group_count, 32 * Shape::gpu_warps, stack_bytes});
    });
  }
  return results;
}

}  // namespace abreast::detail
