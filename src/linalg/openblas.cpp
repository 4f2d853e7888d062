// Products and solves on the CPU, by OpenBLAS.

#include <cblas.h>

#include <complex>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "linalg/tasks.h"

// LAPACK's Fortran interface, which OpenBLAS exports without a header.
extern "C" {
using Gesv = void(const int* n, const int* sides, void* a, const int* lda, int* pivots, void* b,
                  const int* ldb, int* info);
Gesv sgesv_, dgesv_, cgesv_, zgesv_;  // NOLINT(readability-identifier-naming)
}

namespace abreast::detail {
namespace {

/// OpenBLAS has one thread count for the whole process. Launches that want the same count run
/// together and others wait; the last one out puts back what the program had set.
class BlasThreads {
 public:
  explicit BlasThreads(int count) {
    std::unique_lock lock(shared().mutex);
    shared().vacated.wait(lock, [&] { return shared().users == 0 || shared().count == count; });
    if (shared().users++ > 0) return;
    shared().count = count;
    shared().before = openblas_get_num_threads();
    if (shared().before != count) openblas_set_num_threads(count);
  }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() {
    const std::scoped_lock lock(shared().mutex);
    if (--shared().users > 0) return;
    if (shared().before != shared().count) openblas_set_num_threads(shared().before);
    shared().vacated.notify_all();
  }

 private:
  struct Shared {
    std::mutex mutex;  // guards all below
    std::condition_variable vacated;
    int users = 0;
    int count = 0;
    int before = 0;
  };
  static Shared& shared() {
    static auto* const instance = new Shared;
    return *instance;
  }
};

/// Threads take whole members where there are enough, and otherwise OpenBLAS shares out each.
void for_each_member(Device& device, Range members, double operations_each,
                     FunctionRef<void(Range)> body) {
  if (members.size() < device.workers()) {
    const BlasThreads threads(device.workers());
    body(members);
  } else {
    const BlasThreads threads(1);
    for_each_piece(device, members, 1 + static_cast<Index>(1e5 / (operations_each + 1e3)), body);
  }
}

CBLAS_TRANSPOSE flag(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

/// `T` is the type in which the routines take arrays. Complex ones take factors by address.
template <class T, class Factor, class Gemm, class Gemv>
void multiply(const ProductBatch& p, Index member, Factor one, Factor zero, Gemm gemm, Gemv gemv) {
  const T* a = pointer_to<T>(p.address(0, member));
  const T* b = pointer_to<T>(p.address(1, member));
  T* c = pointer_to<T>(p.address(2, member));
  const auto times_vector = [&](const T* matrix, bool transposed, int leading, int rows,
                                const T* vector, int step) {
    gemv(CblasRowMajor, flag(transposed), transposed ? p.k : rows, transposed ? rows : p.k, one,
         matrix, leading, vector, step, zero, c, 1);
  };
  if (p.n == 1 || p.m == 1) {
    // Some of OpenBLAS's vector routines scale the old output by zero, which keeps a NaN.
    std::fill_n(pointer_to(p.address(2, member)), Index{p.m} * p.n * itemsize(p.dtype),
                std::byte());
  }
  if (p.n == 1) {
    times_vector(a, p.a.transposed, p.a.leading, p.m, b, p.b.transposed ? 1 : p.b.leading);
  } else if (p.m == 1) {
    times_vector(b, !p.b.transposed, p.b.leading, p.n, a, p.a.transposed ? p.a.leading : 1);
  } else {
    gemm(CblasRowMajor, flag(p.a.transposed), flag(p.b.transposed), p.m, p.n, p.k, one, a,
         p.a.leading, b, p.b.leading, zero, c, p.n);
  }
}

void multiply(const ProductBatch& p, Index member) {
  static constexpr std::complex<float> singles[] = {1, 0};
  static constexpr std::complex<double> doubles[] = {1, 0};
  if (p.dtype == DType::float32) {
    multiply<float>(p, member, 1.0F, 0.0F, cblas_sgemm, cblas_sgemv);
  } else if (p.dtype == DType::float64) {
    multiply<double>(p, member, 1.0, 0.0, cblas_dgemm, cblas_dgemv);
  } else if (p.dtype == DType::complex64) {
    multiply<void>(p, member, &singles[0], &singles[1], cblas_cgemm, cblas_cgemv);
  } else {
    multiply<void>(p, member, &doubles[0], &doubles[1], cblas_zgemm, cblas_zgemv);
  }
}

}  // namespace

void run_product_on_cpu(const Product& /*product*/, const Launch& launch) {
  const ProductBatch batch(launch);
  for_each_member(launch.device, batch.members, 1.0 * batch.m * batch.n * batch.k,
                  [&](Range piece) {
                    for (Index member = piece.begin; member < piece.end; ++member)
                      multiply(batch, member);
                  });
}

void run_solve_on_cpu(const Solve& /*solve*/, const Launch& launch) {
  const SolveBatch batch(launch);
  constexpr Gesv* routines[] = {sgesv_, dgesv_, cgesv_, zgesv_};
  Gesv* gesv = routines[static_cast<int>(batch.dtype) - static_cast<int>(DType::float32)];
  const int n = batch.n;
  for_each_member(launch.device, launch.rows, 1.0 * n * n * (n + batch.sides), [&](Range piece) {
    std::vector<int> pivots(n);
    for (Index row = piece.begin; row < piece.end; ++row) {
      gesv(&n, &batch.sides, pointer_to(batch.address(0, row)), &n, pivots.data(),
           pointer_to(batch.address(1, row)), &n, pointer_to<int>(batch.address(2, row)));
    }
  });
}

}  // namespace abreast::detail
