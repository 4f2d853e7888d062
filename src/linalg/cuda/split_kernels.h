#pragma once

// The kernels of split_product.cpp. Only NVRTC compiles this file.
//
// Each line (a row of the first factor, or a column of the second) is scaled by a power of two, and
// each element is written as high + low in float16, which keeps 23 bits. The product is then
// high·high + high·low + low·high. Tensor cores round their sums toward zero, so they sum only one
// slice of 32 terms at a time, and the slices are added in registers.

#include "kernels/arithmetic.h"

namespace abreast::kernels::split {

constexpr int slice = 32;

struct Tally {
  uint32 largest;   ///< the bits of the largest magnitude, which order as the numbers do, NaN last
  uint32 sizeable;  ///< how many elements have at least 1/32 of it

  __forceinline__ int exponent() const { return largest == 0 ? 0 : int(largest >> 23) - 127; }
  /// Brings the largest magnitude to just under half of float16's.
  __forceinline__ float scale() const { return __int_as_float((127 + 14 - exponent()) << 23); }
  __forceinline__ float unscale() const { return __int_as_float((127 - 14 + exponent()) << 23); }
};

/// The parts of 16 lines and a slice, as the threads of a warp hand them to the tensor cores.
struct Fragments {
  uint4 high[2][32];
  uint4 low[2][32];
};

struct Factor {
  const float* elements;
  int64 lines;
  int64 line_stride;
  int64 step;
  int64 length;
  Tally* tallies;
  Fragments* parts;  ///< by 16 lines, and then by slice

  __forceinline__ int slices() const { return int((length + slice - 1) / slice); }
  __forceinline__ float at(int64 line, int64 k) const {
    return line < lines && k < length ? elements[line * line_stride + k * step] : 0.0F;
  }
};

/// A warp's share of a factor: 16 lines and 4 slices. A thread has 8 terms of 2 lines in each
/// slice. The order of the terms does not matter, as long as it is the same in both factors.
struct Patch {
  static constexpr int slices = 4;

  __forceinline__ explicit Patch(const Factor& factor) {
    const int warp = int(blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32);
    const int along = (factor.slices() + slices - 1) / slices;
    const int across = int(gridDim.x * (blockDim.x / 32)) / along;
    // Neighbouring warps read neighbouring memory.
    band = factor.step == 1 ? warp / along : warp % across;
    first_slice = (factor.step == 1 ? warp % along : warp / across) * slices;
#pragma unroll
    for (int s = 0; s < slices; ++s) {
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        values[s][i / 8][i % 8] =
            factor.at(line(i / 8), (first_slice + s) * slice + i % 8 * 4 + threadIdx.x % 4);
      }
    }
  }

  __forceinline__ int line(int half) const {
    return band * 16 + half * 8 + int(threadIdx.x % 32 / 4);
  }

  int band;
  int first_slice;
  float values[slices][2][8];
};

struct Measure : Factor {
  __forceinline__ void run() const {
    const Patch patch(*this);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      uint32 largest = 0;
#pragma unroll
      for (int i = 0; i < Patch::slices * 8; ++i) {
        largest = max(largest, __float_as_uint(patch.values[i / 8][half][i % 8]) & 0x7fffffffU);
      }
      for (int distance = 1; distance < 4; distance *= 2)
        largest = max(largest, __shfl_xor_sync(~0U, largest, distance));
      if (threadIdx.x % 4 == 0) atomicMax(&tallies[patch.line(half)].largest, largest);
    }
  }
};

template <bool is_second>
struct Pack : Factor {
  static __forceinline__ void split_pair(float a, float b, uint32& high, uint32& low) {
    asm("{\n"
        ".reg .f16 x, y;\n"
        ".reg .f32 p, q;\n"
        "cvt.rn.f16x2.f32 %0, %3, %2;\n"
        "mov.b32 {x, y}, %0;\n"
        "cvt.f32.f16 p, x;\n"
        "cvt.f32.f16 q, y;\n"
        "sub.f32 p, %2, p;\n"
        "sub.f32 q, %3, q;\n"
        "cvt.rn.f16x2.f32 %1, q, p;\n"
        "}"
        : "=&r"(high), "=r"(low)
        : "f"(a), "f"(b));
  }

  __forceinline__ void run() const {
    Patch patch(*this);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Tally& tally = tallies[patch.line(half)];
      const Tally measured = {tally.largest, 0};
      uint32 sizeable = 0;
#pragma unroll
      for (int i = 0; i < Patch::slices * 8; ++i) {
        float& value = patch.values[i / 8][half][i % 8];
        sizeable += 32 * fabsf(value) >= __uint_as_float(measured.largest) ? 1 : 0;
        value *= measured.scale();
      }
      for (int distance = 1; distance < 4; distance *= 2)
        sizeable += __shfl_xor_sync(~0U, sizeable, distance);
      if (threadIdx.x % 4 == 0) atomicAdd(&tally.sizeable, sizeable);
    }
#pragma unroll
    for (int s = 0; s < Patch::slices; ++s) {
      if (patch.first_slice + s >= slices()) return;
      Fragments& fragments = parts[int64(patch.band) * slices() + patch.first_slice + s];
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const float* upper = patch.values[s][0] + 4 * part;
        const float* lower = patch.values[s][1] + 4 * part;
        uint4 high;
        uint4 low;
        // The second factor's two halves are operands of their own, whose registers must be pairs.
        split_pair(upper[0], upper[1], high.x, low.x);
        split_pair(lower[0], lower[1], high.y, low.y);
        split_pair(upper[2], upper[3], high.z, low.z);
        split_pair(lower[2], lower[3], high.w, low.w);
        if (is_second) {
          high = {high.x, high.z, high.y, high.w};
          low = {low.x, low.z, low.y, low.w};
        }
        fragments.high[part][threadIdx.x % 32] = high;
        fragments.low[part][threadIdx.x % 32] = low;
      }
    }
  }
};

/// The split loses about as much as 30 roundings of a term would. A plain product loses more where
/// its running sums are much larger than its terms, and are rounded again and again.
struct Judge {
  Factor a;
  Factor b;
  uint32* doubts;  ///< counts of unfit lines, and of unfit samples of the result

  /// If three quarters of each line are sizeable, half the terms of each sum are.
  __forceinline__ void judge_lines(const Factor& factor) const {
    for (int64 line = blockIdx.x * blockDim.x + threadIdx.x; line < factor.lines;
         line += gridDim.x * blockDim.x) {
      const Tally tally = factor.tallies[line];
      if (abs(tally.exponent()) > 40 || 4 * int64(tally.sizeable) < 3 * factor.length)
        atomicAdd(&doubts[0], 1);
    }
  }

  static __forceinline__ float sum_of_first(int count, float own) {
    __shared__ float all[256];
    __syncthreads();
    all[threadIdx.x] = own;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < count; ++i) sum += all[i];
    return sum;
  }

  /// Each block follows the running sum of one element, to see whether neighbouring terms cancel.
  __forceinline__ void run() const {
    judge_lines(a);
    judge_lines(b);
    const int64 row = (blockIdx.x * 2654435761U >> 8) % a.lines;
    const int64 column = (blockIdx.x * 2246822519U >> 8) % b.lines;
    const float scales[] = {a.tallies[row].scale(), b.tallies[column].scale()};
    const int64 each = (a.length + blockDim.x - 1) / blockDim.x;
    float sum = 0;
    float sums = 0;
    float squared_sums = 0;
    float squared_terms = 0;
#pragma unroll 8
    for (int64 k = threadIdx.x * each; k < (threadIdx.x + 1) * each; ++k) {
      const float term = a.at(row, k) * scales[0] * (b.at(column, k) * scales[1]) * 0x1p-30F;
      sum += term;
      sums += sum;
      squared_sums += sum * sum;
      squared_terms += term * term;
    }
    const float before = sum_of_first(threadIdx.x, sum);
    const float own = squared_sums + before * (2 * sums + each * before) - 32 * squared_terms;
    if (sum_of_first(blockDim.x, own) < 0 && threadIdx.x == 0) atomicAdd(&doubts[1], 1);
  }
};

/// A warp has `down` by `across` bands of 16 lines, and a block `warps_down` by `warps_across`
/// warps.
struct Multiply {
  static constexpr int down = 4;
  static constexpr int across = 4;
  static constexpr int warps_down = 2;
  static constexpr int warps_across = 4;
  static constexpr int threads = 32 * warps_down * warps_across;
  static constexpr int bands_down = down * warps_down;
  static constexpr int bands_across = across * warps_across;
  static constexpr int stages = 3;
  static constexpr int band_of_tiles = 16;
  static constexpr int slices_between_deposits = 16;

  using Totals = float[down][2 * across][4];

  struct Stage {
    Fragments a[bands_down];
    Fragments b[bands_across];
  };

  struct Shared {
    Stage ring[stages];
    uint2 deposits[down][2 * across][threads];  ///< the upper 16 bits of four floats each
  };

  Factor a;
  Factor b;
  float* result;

  template <int bands>
  __forceinline__ void start_copy(Fragments (&to)[bands], const Fragments* from) const {
    constexpr int pieces = sizeof(Fragments) / 16;
    const uint4* source = reinterpret_cast<const uint4*>(from + threadIdx.x / pieces * a.slices()) +
                          threadIdx.x % pieces;
    const auto target =
        uint32(__cvta_generic_to_shared(reinterpret_cast<uint4*>(to) + threadIdx.x));
#pragma unroll
    for (int band = 0; band < bands; band += threads / pieces) {
      asm volatile(
          "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target + band * int(sizeof(Fragments))),
          "l"(source + int64(band * pieces) * a.slices())
          : "memory");
    }
  }

  static __forceinline__ void add_product(float (&sum)[4], uint4 left, uint4 right, int half) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(half == 0 ? right.x : right.z),
          "r"(half == 0 ? right.y : right.w));
  }

  struct Held {
    __forceinline__ Held() = default;
    __forceinline__ explicit Held(const Fragments& from)
        : high{from.high[0][threadIdx.x % 32], from.high[1][threadIdx.x % 32]},
          low{from.low[0][threadIdx.x % 32], from.low[1][threadIdx.x % 32]} {}

    uint4 high[2];
    uint4 low[2];
  };

  static __forceinline__ void add_slice(Totals& totals, const Fragments* rows,
                                        const Fragments* columns) {
    Held right[across];
#pragma unroll
    for (int j = 0; j < across; ++j) right[j] = Held(columns[j]);
#pragma unroll
    for (int i = 0; i < down; ++i) {
      const Held left(rows[i]);
#pragma unroll
      for (int j = 0; j < 2 * across; ++j) {
        // The small products come first, while the sum is small too.
        float sum[4] = {};
#pragma unroll
        for (int part = 0; part < 2; ++part) {
          add_product(sum, left.low[part], right[j / 2].high[part], j % 2);
          add_product(sum, left.high[part], right[j / 2].low[part], j % 2);
        }
#pragma unroll
        for (int part = 0; part < 2; ++part)
          add_product(sum, left.high[part], right[j / 2].high[part], j % 2);
#pragma unroll
        for (int k = 0; k < 4; ++k) totals[i][j][k] += sum[k];
      }
    }
  }

  static __forceinline__ float deposited(uint2 four, int k) {
    const uint32 pair = k < 2 ? four.x : four.y;
    return __uint_as_float(k % 2 == 0 ? pair << 16 : pair & 0xffff0000U);
  }

  /// Moves the leading digits of the totals aside. Each addition is rounded by the size of its
  /// total, which so stays small however long the lines are.
  static __forceinline__ void deposit(Totals& totals, Shared& shared) {
#pragma unroll
    for (int i = 0; i < 2 * down * across; ++i) {
      float (&own)[4] = totals[i / (2 * across)][i % (2 * across)];
      uint2& place = shared.deposits[i / (2 * across)][i % (2 * across)][threadIdx.x];
      const uint2 before = place;
      const auto sum = [&](int k) { return __float_as_uint(deposited(before, k) + own[k]); };
      const uint2 after = {__byte_perm(sum(0), sum(1), 0x7632),
                           __byte_perm(sum(2), sum(3), 0x7632)};
#pragma unroll
      for (int k = 0; k < 4; ++k) own[k] += deposited(before, k) - deposited(after, k);
      place = after;
    }
  }

  __forceinline__ void run() const {
    extern __shared__ uint4 room[];
    Shared& shared = *reinterpret_cast<Shared*>(room);
    Stage* ring = shared.ring;
    // Blocks that run at the same time share their factors in the L2 cache.
    const int tiles_down = int((a.lines + 16 * bands_down - 1) / (16 * bands_down));
    const int tiles_across = int(gridDim.x) / tiles_down;
    const int first_tile = int(blockIdx.x) / (band_of_tiles * tiles_across) * band_of_tiles;
    const int height = min(band_of_tiles, tiles_down - first_tile);
    const int within = int(blockIdx.x) - first_tile * tiles_across;
    const int first_row_band = (first_tile + within % height) * bands_down;
    const int first_column_band = within / height * bands_across;

    const auto fetch = [&](int number) {
      if (number < a.slices()) {
        start_copy(ring[number % stages].a, a.parts + int64(first_row_band) * a.slices() + number);
        start_copy(ring[number % stages].b,
                   b.parts + int64(first_column_band) * a.slices() + number);
      }
      asm volatile("cp.async.commit_group;" ::: "memory");
    };
    const int own_row_band = threadIdx.x / 32 % warps_down * down;
    const int own_column_band = threadIdx.x / 32 / warps_down * across;
    Totals totals = {};
    for (auto& row : shared.deposits) {
      for (auto& place : row) place[threadIdx.x] = {};
    }
    for (int number = 0; number + 1 < stages; ++number) fetch(number);
#pragma unroll 1
    for (int number = 0; number < a.slices(); ++number) {
      asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
      __syncthreads();
      fetch(number + stages - 1);
      const Stage& stage = ring[number % stages];
      add_slice(totals, stage.a + own_row_band, stage.b + own_column_band);
      // Warps that share tensor cores take turns, so that these stay busy.
      if ((number + threadIdx.x / 128 * 8) % slices_between_deposits == slices_between_deposits - 1)
        deposit(totals, shared);
    }

#pragma unroll
    for (int i = 0; i < 2 * down; ++i) {
      const int64 row = (first_row_band + own_row_band) * 16 + 8 * i + threadIdx.x % 32 / 4;
      const float unscale = a.tallies[row].unscale();
#pragma unroll
      for (int j = 0; j < 4 * across; ++j) {
        const int64 column =
            (first_column_band + own_column_band) * 16 + j / 2 * 8 + threadIdx.x % 4 * 2 + j % 2;
        const int k = i % 2 * 2 + j % 2;
        const float sum =
            deposited(shared.deposits[i / 2][j / 2][threadIdx.x], k) + totals[i / 2][j / 2][k];
        const float value = sum * unscale * Tally{__ldg(&b.tallies[column].largest), 0}.unscale();
        if (row < a.lines && column < b.lines) result[row * b.lines + column] = value;
      }
    }
  }
};

}  // namespace abreast::kernels::split
