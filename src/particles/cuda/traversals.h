#pragma once

#include "kernels/operations.h"
#include "particles/kernels/images.h"
#include "particles/kernels/leapfrog.h"
#include "particles/kernels/multipoles.h"
#include "particles/kernels/rows.h"

// How a GPU goes through particles and pairs. Only NVRTC compiles this.
namespace abreast::kernels {

inline constexpr uint32 whole_warp = 0xffffffff;

inline int64 thread_number() { return int64(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class T>
struct Lanes {
  static T sqrt(T a) { return math::sqrt(a); }

  static T reciprocal(T a) {
    if constexpr (sizeof(T) == 8) {
      return 1 / a;
    } else {
      asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(a));
      return a;
    }
  }

  static T rsqrt(T a) {
    if constexpr (sizeof(T) == 8) {
      return ::rsqrt(a);
    } else {
      asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(a));
      return a;
    }
  }

  static T rsqrt_cubed(T a) {
    const T y = rsqrt(a);
    return y * y * y;
  }

  template <class Operation, class... More>
  static T apply(const void* /*helper*/, int /*place*/, T a, More... more) {
    return Operation::template apply<T>(a, more...);
  }
};

template <class Work>
struct GoThroughIndices {
  int64 count;
  Work work;

  void run() const {
    if (thread_number() < count) work(thread_number());
  }
};

/// Leaves one sum for each block, which has 256 threads.
template <class Work>
struct GoThroughSums {
  using Sum = typename Work::Sum;

  int64 count;
  Sum* sums;
  Work work;

  void run() const {
    __shared__ int64 words[256 * sizeof(Sum) / sizeof(int64)];
    Sum* shared = reinterpret_cast<Sum*>(words);
    Sum sum;
    for (int64 i = thread_number(); i < count; i += int64(gridDim.x) * 256) work(i, sum);
    for (uint32 half = 128; half > 0; half /= 2) {
      if (threadIdx.x >= half && threadIdx.x < 2 * half) shared[threadIdx.x] = sum;
      __syncthreads();
      if (threadIdx.x < half) sum.add(shared[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
  }
};

/// A block takes a tile and a slice. Each thread keeps several particles in registers.
template <class T, class Law>
struct GoThroughAll {
  EveryPair<T> work;

  void run() const {
    constexpr int threads = EveryPair<T>::gpu_threads;
    constexpr int held = EveryPair<T>::gpu_tile / threads;
    __shared__ Quad<T> others[threads][Law::quads];
    const Law law = work.template law<Law>();
    const int64 first = blockIdx.x / work.slices * EveryPair<T>::gpu_tile + threadIdx.x;
    const int64 slice = blockIdx.x % work.slices;
    Quad<T> own[held][Law::quads];
    for (int h = 0; h < held; ++h) {
      for (int q = 0; q < Law::quads; ++q)
        own[h][q] = work.own[q][lesser(first + h * threads, work.count - 1)];
    }
    T sum[held][Law::sums] = {};
    const int64 last = lesser((slice + 1) * work.slice_length, work.other_count);
    for (int64 j = slice * work.slice_length; j < last; j += threads) {
      const int count = int(lesser<int64>(threads, last - j));
      __syncthreads();
      for (int q = 0; q < Law::quads && threadIdx.x < count; ++q)
        others[threadIdx.x][q] = work.other[q][j + threadIdx.x];
      __syncthreads();
      T part[held][Law::sums] = {};  // short sums lose fewer digits
#pragma unroll 8
      for (int k = 0; k < count; ++k) {
#pragma unroll
        for (int h = 0; h < held; ++h) add_pair(law, part[h], own[h], others[k]);
      }
      for (int h = 0; h < held; ++h) {
        for (int k = 0; k < Law::sums; ++k) sum[h][k] += part[h][k];
      }
    }
#pragma unroll
    for (int h = 0; h < held; ++h) {
      if (first + h * threads < work.count) work.put(law, first + h * threads, sum[h], slice);
    }
  }
};

/// A warp takes a tile and a slice, as much of the tile at a time as its registers hold. The others
/// go round the warp with their sums, and the compiler shares what a pair's two directions have in
/// common.
template <class T, class Law>
struct GoThroughMutual {
  static constexpr int tile = MutualPairs<T>::tile;
  static constexpr int held = (Law::quads == 1 && Law::sums == 3 ? 64 : 32) / sizeof(T);

  MutualPairs<T> work;

  struct Particle {
    Quad<T> quads[Law::quads];
    T sum[Law::sums];
  };

  Particle fetch(int64 i) const {
    Particle particle = {};
    for (int q = 0; q < Law::quads; ++q) particle.quads[q] = work.own[q][lesser(i, work.count - 1)];
    return particle;
  }

  void hand_in(const Law& law, int64 i, Particle& particle) const {
    if (i >= work.count) return;
    law.finish(particle.sum, particle.quads);
    for (int k = 0; k < Law::sums; ++k)
      atomicAdd(&work.results[k / 4 * work.count + i].x + k % 4, particle.sum[k]);
  }

  /// Each thread's other particle visits all threads, and ends where it began.
  template <bool all_exist>
  void go_round(const Law& law, Particle* own, int64 first_own, Particle& other, int64 first_other,
                const Quad<T> (*staged)[32]) const {
    const int lane = threadIdx.x % 32;
#pragma unroll 1
    for (int turn = 0; turn < 32; ++turn) {
      const int visitor = (lane + turn) % 32;
      Quad<T> quads[Law::quads];
      for (int q = 0; q < Law::quads; ++q) quads[q] = staged[q][visitor];
#pragma unroll
      for (int h = 0; h < held; ++h) {
        if (!all_exist && greater(first_own + 32 * h, first_other + visitor) >= work.count)
          continue;
        const Quad<T> d = separation(own[h].quads[0], quads[0]);
        law.add(own[h].sum, d, own[h].quads, quads);
        law.add(other.sum, {-d.x, -d.y, -d.z, 0}, quads, own[h].quads);
      }
      for (T& sum : other.sum) sum = __shfl_sync(whole_warp, sum, (lane + 1) % 32);
    }
  }

  void run() const {
    __shared__ Quad<T> stages[MutualPairs<T>::threads / 32][Law::quads][32];
    const int lane = threadIdx.x % 32;
    const int64 item = thread_number() / 32;
    if (item >= work.tiles * work.slices) return;
    const int64 ring = (work.count + tile - 1) / tile;
    const int64 start = (work.first_tile + item / work.slices) * tile;
    // Of two opposite tiles, the first takes their pairs.
    const int64 following = (ring - (2 * start < ring * tile ? 0 : 1)) / 2;
    const int64 begin = item % work.slices * work.slice_length;
    const int64 end = lesser(begin + work.slice_length, (1 + following) * tile);
    const Law law = work.template law<Law>();
    const auto staged = stages[threadIdx.x / 32];
    for (int64 first = start; first < start + tile && begin < end; first += 32 * held) {
      Particle own[held];
#pragma unroll
      for (int h = 0; h < held; ++h) own[h] = fetch(first + 32 * h + lane);
      for (int64 j = begin; j < end; j += 32) {
        const int64 others = start + j - (start + j < ring * tile ? 0 : ring * tile);
        Particle other = fetch(others + lane);
        __syncwarp();
        for (int q = 0; q < Law::quads; ++q) staged[q][lane] = other.quads[q];
        __syncwarp();
        if (greater(first + 32 * held, others + 32) <= work.count) {
          go_round<true>(law, own, first + lane, other, others, staged);
        } else {
          go_round<false>(law, own, first + lane, other, others, staged);
        }
        if (j >= tile) hand_in(law, others + lane, other);
      }
#pragma unroll
      for (int h = 0; h < held; ++h) hand_in(law, first + 32 * h + lane, own[h]);
    }
  }
};

/// A warp takes a group. In each round its threads test the children of up to four nodes, and then
/// all go through what those tests have settled.
template <class T, class Law>
struct GoThroughTree {
  static constexpr int held = TreePairs<T>::gpu_group / 32;

  TreePairs<T> work;

  struct Targets {
    Quad<T> own[held];
    T sum[held][Law::sums] = {};
  };

  /// Each thread brings `count` bodies from `first` on.
  void meet_bodies(const Law& law, Targets& targets, uint32 first, int count,
                   Quad<T>* staged) const {
    const int lane = threadIdx.x % 32;
    int end = count;
    for (int step = 1; step < 32; step *= 2) {
      const int before = __shfl_up_sync(whole_warp, end, step);
      if (lane >= step) end += before;
    }
    const int total = __shfl_sync(whole_warp, end, 31);
    for (int done = 0; done < total; done += 32) {
      int bringer = 0;
      for (int step = 16; step > 0; step /= 2) {
        if (__shfl_sync(whole_warp, end, bringer + step - 1) <= done + lane) bringer += step;
      }
      const uint32 body = __shfl_sync(whole_warp, first + count - end, bringer) + done + lane;
      if (done + lane < total) staged[lane] = work.other[0][body];
      __syncwarp();
      const int ready = lesser(32, total - done);
#pragma unroll 4
      for (int k = 0; k < ready; ++k) {
        for (int h = 0; h < held; ++h) add_pair(law, targets.sum[h], targets.own + h, staged + k);
      }
      __syncwarp();
    }
  }

  void run() const {
    extern __shared__ uint32 stacks[];
    __shared__ Quad<T> stages[TreePairs<T>::gpu_warps][3 * 32];
    const int lane = threadIdx.x % 32;
    const uint32 lanes_before = (1U << lane) - 1;
    if (thread_number() / 32 >= work.group_count) return;
    const Group<T> group = work.groups[thread_number() / 32];
    Quad<T>* staged = stages[threadIdx.x / 32];
    // An entry has a first child, and how many more there are. The deepest are on top.
    uint32* stack = stacks + threadIdx.x / 32 * TreePairs<T>::gpu_stack * work.levels;

    const Law law = work.template law<Law>();
    Targets targets;
    for (int h = 0; h < held; ++h)
      targets.own[h] = work.own[0][group.first + lesser<uint32>(32 * h + lane, group.count - 1)];

    if (lane == 0) stack[0] = 0;
    __syncwarp();
    for (int height = 1; height > 0;) {
      const int place = height - 4 + lane / 8;
      const uint32 entry = place >= 0 ? stack[place] : 0;
      const bool has_node = place >= 0 && lane % 8 <= entry % 8;
      height = greater(height - 4, 0);
      const TreeNode<T>& node = work.nodes[has_node ? entry / 8 + lane % 8 : 0];
      const Quad<T> centre = node.cell[0];
      const Branch branch = node.branch;
      const bool is_taken = has_node && is_far(centre, group.low, group.high);
      const bool is_opened = has_node && !is_taken && branch.children > 0;
      const bool is_near = has_node && !is_taken && branch.children == 0;
      __syncwarp();

      const uint32 opened = __ballot_sync(whole_warp, is_opened);
      if (is_opened)
        stack[height + __popc(opened & lanes_before)] =
            branch.first_child * 8 + branch.children - 1;
      height += __popc(opened);
      const uint32 taken = __ballot_sync(whole_warp, is_taken);
      if (is_taken) {
        Quad<T>* cell = staged + 3 * __popc(taken & lanes_before);
        cell[0] = centre;
        cell[1] = node.cell[1];
        cell[2] = node.cell[2];
      }
      __syncwarp();
#pragma unroll 2
      for (int k = 0; k < __popc(taken); ++k) {
        for (int h = 0; h < held; ++h) law.add_cell(targets.sum[h], targets.own[h], staged + 3 * k);
      }
      __syncwarp();
      if (__any_sync(whole_warp, is_near))
        meet_bodies(law, targets, branch.first_body, is_near ? branch.bodies : 0, staged);
    }
#pragma unroll
    for (int h = 0; h < held; ++h) {
      if (32 * h + lane < group.count)
        work.put(law, group.first + 32 * h + lane, targets.sum[h], 0, work.adds);
    }
  }
};

/// The lists of a warp are interleaved, so that it reads them in whole lines.
inline uint32* list_of(const NeighbourLists& lists, int64 i) {
  return lists.block_of(i) + i % NeighbourLists::block;
}

/// A thread first notes its neighbours as bits. Then those of a warp list them in step, so that
/// they write whole lines.
template <class T>
struct GoThroughCells {
  struct alignas(8) Note {
    uint32 first;
    uint32 bits;
  };
  static constexpr int most_notes = 48;

  Search<T> work;

  /// Of those from `first` on, but for at most 32 and none from `end` on.
  uint32 within_reach(const Quad<T>& own, uint32 first, uint32 end) const {
    const auto* others = reinterpret_cast<const Quad<T>*>(work.coordinates) + first;
    const uint32 count = lesser(end - first, 32U);
    uint32 bits = 0;
#pragma unroll 1
    for (uint32 done = 0; done < count; done += 8) {
      uint32 eight = 0;
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        const Quad<T> d = separation(own, others[done + k]);
        if (dot(d, d) < work.reach_squared) eight |= 1U << k;
      }
      bits |= eight << done;
    }
    return bits & (whole_warp >> (32 - count));
  }

  void run() const {
    const int64 i = thread_number();
    if (i >= work.count) return;
    const Quad<T> own = work.position[i];
    uint32* list = list_of(work.lists, i);
    const uint32 room = work.lists.room_of(i);
    uint32 count = 0;
    Note notes[most_notes];
    int noted = 0;
    const auto list_notes = [&] {
      Note note = {};
      for (int next = 0; note.bits != 0 || next < noted; note.bits &= note.bits - 1) {
        if (note.bits == 0) note = notes[next++];
        const uint32 row = __ldg(work.rows + note.first + __ffs(note.bits) - 1);
        if (row != uint32(i) && count < room) list[int64(count) * NeighbourLists::block] = row;
        count += row != uint32(i) ? 1 : 0;
      }
      noted = 0;
    };
    work.grid.for_each_run_near(work.cells[i], [&](uint32 first_cell, uint32 end_cell) {
      const uint32 end = work.cell_starts[end_cell];
      for (uint32 first = work.cell_starts[first_cell]; first < end; first += 32) {
        if (const uint32 bits = within_reach(own, first, end)) notes[noted++] = {first, bits};
        if (noted == most_notes) list_notes();
      }
    });
    __syncwarp();
    list_notes();
    work.lists.counts[i] = count;
  }
};

template <class T, class Law>
struct GoThroughLists {
  ListedPairs<T> work;

  void run() const {
    const int64 i = thread_number();
    if (i >= work.count) return;
    const Law law = work.template law<Law>();
    Quad<T> own[Law::quads];
    for (int q = 0; q < Law::quads; ++q) own[q] = work.own[q][i];
    T sum[Law::sums] = {};
    const uint32* list = list_of(work.lists, i);
    const uint32 count = work.lists.counts[i];
#pragma unroll 4
    for (uint32 k = 0; k < count; ++k, list += NeighbourLists::block) {
      // Lists are read once, and should not push the positions out of the caches.
      const uint32 row = __ldcs(list);
      Quad<T> other[Law::quads];
      for (int q = 0; q < Law::quads; ++q) other[q] = work.other[q][row];
      add_pair(law, sum, own, other);
    }
    work.put(law, i, sum);
  }
};

}  // namespace abreast::kernels
