#pragma once

#include "kernels/numbers.h"

namespace abreast::kernels {

/// Least squares from the sums of products of `count` vectors, of which the last is to be fitted,
/// by Gauss and Jordan's elimination. Threads share the work, and `meet` waits for all of them.
struct Elimination {
  const double* blocks;  ///< each has the sums for a part of the vectors
  double* work;          ///< a matrix, and one more for each lane
  double* weights;
  int64 count;
  int64 block_count;

  /// The blocks are added up in so many sums side by side.
  static constexpr int lanes_for(int64 count) {
    return count < 32 ? int(1024 / (count * count)) : 1;
  }

  static constexpr int64 work_size(int64 count) { return (1 + lanes_for(count)) * count * count; }

  /// The squared length of what the fit leaves over.
  double residual() const { return work[count * count - 1]; }
  /// Whether less than about 3e-6 of a vector's length is new after those before it. False for NaN.
  bool adds_nothing(int k) const {
    return work[k * count + k] <= 1e-11 * work[(count + k) * count + k];
  }

  template <class Meet>
  void solve(int thread, int threads, Meet meet) const {
    const int n = int(count);
    // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): a fit has few terms
    double* sums = work + n * n;
    const int width = lanes_for(n) * n * n;
    for (int at = thread; at < width; at += threads) {
      double sum = 0;
      for (int64 i = at; i < block_count * n * n; i += width) sum += blocks[i];
      sums[at] = sum;
    }
    meet();
    for (int at = thread; at < n * n; at += threads) {
      double sum = 0;
      for (int i = at; i < width; i += n * n) sum += sums[i];
      work[at] = sums[at] = sum;
    }
    meet();
    for (int k = 0; k + 1 < n; ++k) {
      if (adds_nothing(k)) continue;
      for (int at = thread; at < n * n; at += threads) {
        const int row = at / n;
        const int column = at % n;
        if (row != k && column > k)
          work[at] -= work[row * count + k] / work[k * count + k] * work[k * count + column];
      }
      meet();
    }
    for (int k = thread; k + 1 < n; k += threads)
      weights[k] = adds_nothing(k) ? 0 : work[k * count + n - 1] / work[k * count + k];
  }

#ifdef __CUDACC_RTC__
  void run() const {
    solve(int(threadIdx.x), int(blockDim.x), [] { __syncthreads(); });
  }
#endif
};

}  // namespace abreast::kernels
