// Products and solves on a GPU, by cuBLAS and cuSOLVER.

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <vector>

#include "devices/cuda/cuda_device.h"
#include "linalg/cuda/blas_types.h"
#include "linalg/cuda/listed_products.h"
#include "linalg/cuda/split_product.h"
#include "linalg/tasks.h"
#include "support/fail.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

using Turn = CudaDevice::Turn;

using detail::check;

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail(Error::Kind::memory, "cuSOLVER has no memory");
  fail(Error::Kind::device, "cuSOLVER failed (error {})", static_cast<int>(status));
}

/// Creates a library's handle, which takes memory that the pools may be keeping.
template <class Handle, class Status>
Handle create(Status (*make)(Handle*), const Turn& turn) {
  Handle handle = nullptr;
  Status status = {};
  turn.memory().make_room([&] { return (status = make(&handle)) == Status(); });
  check(status);
  return handle;
}

/// On a card with weak FP64, cuBLAS may compute float64 products on integer tensor cores. Only with
/// dynamic control of the mantissa does it promise the accuracy of native FP64.
void allow_fp64_emulation([[maybe_unused]] cublasHandle_t handle, [[maybe_unused]] CUdevice card) {
#if CUBLAS_VERSION >= 130100
  const bool weak =
      attribute(card, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) >= 16;
  int loaded_version = 0;
  check(cublasGetVersion(handle, &loaded_version));
  if (!settings().emulate_fp64.value_or(weak) || loaded_version < 130100) return;
  check(cublasSetMathMode(handle, CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH));
  check(
      cublasSetFixedPointEmulationMantissaControl(handle, CUDA_EMULATION_MANTISSA_CONTROL_DYNAMIC));
  check(cublasSetEmulationStrategy(handle, settings().emulate_fp64.has_value()
                                               ? CUBLAS_EMULATION_STRATEGY_EAGER
                                               : CUBLAS_EMULATION_STRATEGY_PERFORMANT));
#endif
}

// The handles last as long as their device.

struct Blas {
  explicit Blas(const Turn& turn) : handle(create(cublasCreate, turn)) {
    check(cublasSetStream(handle, turn.stream()));
    check(cublasSetSmCountTarget(handle, turn.partition_sms()));
    allow_fp64_emulation(handle, turn.setup().card);
  }
  cublasHandle_t handle;
};

cublasHandle_t blas(const Turn& turn) { return turn.library<Blas>().handle; }

struct Solver {
  explicit Solver(const Turn& turn) : handle(create(cusolverDnCreate, turn)) {
    check(cusolverDnSetStream(handle, turn.stream()));
  }
  cusolverDnHandle_t handle;
};

// cuBLAS is column-major, so it is asked for the transposed products, with the factors swapped.

/// So many members that lie evenly spaced.
void run_series(const ProductBatch& p, Index first, int count, const Turn& turn) {
  const auto stride = [&](std::size_t argument) { return p.space.inner_stride(argument); };
  const cudaDataType type = data_type(p.dtype);
  const void* zero = address_of_factor(0, p.dtype);
  const void* one = address_of_factor(1, p.dtype);
  const void* a = pointer_to(p.address(0, first));
  const void* b = pointer_to(p.address(1, first));
  void* c = pointer_to(p.address(2, first));
  check(count == 1 ? cublasGemmEx(blas(turn), flag(p.b), flag(p.a), p.n, p.m, p.k, one, b, type,
                                  p.b.leading, a, type, p.a.leading, zero, c, type, p.n,
                                  compute_type(p.dtype), CUBLAS_GEMM_DEFAULT)
                   : cublasGemmStridedBatchedEx(
                         blas(turn), flag(p.b), flag(p.a), p.n, p.m, p.k, one, b, type, p.b.leading,
                         stride(1), a, type, p.a.leading, stride(0), zero, c, type, p.n, stride(2),
                         count, compute_type(p.dtype), CUBLAS_GEMM_DEFAULT));
}

/// As `try_listed_products`, for any version of cuBLAS.
void run_listed(const ProductBatch& p, Address table, int count, const Turn& turn) {
  const cudaDataType type = data_type(p.dtype);
  void** a = pointer_to<void*>(table);
  void** b = a + count;
  check(cublasGemmBatchedEx(blas(turn), flag(p.b), flag(p.a), p.n, p.m, p.k,
                            address_of_factor(1, p.dtype), b, type, p.b.leading, a, type,
                            p.a.leading, address_of_factor(0, p.dtype), b + count, type, p.n, count,
                            compute_type(p.dtype), CUBLAS_GEMM_DEFAULT));
}

void run_product(const Product& /*product*/, const Launch& launch) {
  const ProductBatch p(launch);
  const Turn turn(launch);
  const bool may_split = is_worth_splitting(p, turn);
  const bool runs_forward =
      std::min({p.space.inner_stride(0), p.space.inner_stride(1), p.space.inner_stride(2)}) >= 0;
  const Index most = runs_forward && !may_split ? largest_blas_extent : 1;
  p.space.for_each_run(p.members, [&](Range run) {
    for (Index first = run.begin; first < run.end; first += most) {
      if (may_split && try_split_product(p, first, turn)) continue;
      run_series(p, first, static_cast<int>(std::min(most, run.end - first)), turn);
    }
  });
}

bool run_products(const Product& /*product*/, const Launch& first, const Members& members) {
  const ProductBatch p(first);
  const Turn turn(first);
  if (p.members.size() > 64 || is_worth_splitting(p, turn)) return false;
  std::vector<Index> addresses;
  addresses.reserve(3 * members.size() * p.members.size());
  Index all_bits = 256;
  for (std::size_t argument = 0; argument < 3; ++argument) {
    for (Index own = p.members.begin; own < p.members.end; ++own) {
      const Address within = p.address(argument, own) - first.arguments[argument].address();
      for (Index member = 0; member < members.size(); ++member) {
        all_bits |= addresses.emplace_back(members.addresses[3 * member + argument] + within);
      }
    }
  }
  const Index alignment = all_bits & -all_bits;
  const auto count = static_cast<int>(addresses.size() / 3);
  const Buffer table = turn.table(addresses);
  if (try_listed_products(p, table.address(), count, alignment, turn)) return true;
  // cuBLAS cannot see the addresses, and may count on this.
  if (alignment < 16) return false;
  run_listed(p, table.address(), count, turn);
  return true;
}

void solve_one_by_one(const SolveBatch& batch, const Launch& launch, const Turn& turn) {
  cusolverDnHandle_t handle = turn.library<Solver>().handle;
  Memory& memory = launch.device.memory();
  const cudaDataType type = data_type(batch.dtype);
  const Index n = batch.n;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXgetrf_bufferSize(handle, nullptr, n, n, type,
                                    pointer_to(batch.address(0, launch.rows.begin)), n, type,
                                    &device_bytes, &host_bytes));
  const Buffer work = memory.allocate(static_cast<Index>(device_bytes));
  std::vector<std::byte> host_work(host_bytes);
  const Buffer integers = memory.allocate((n + 1) * Index{sizeof(Index)});
  auto* pivots = pointer_to<Index>(integers.address());
  int* unused_status = pointer_to<int>(integers.address() + n * sizeof(Index));
  for (Index row = launch.rows.begin; row < launch.rows.end; ++row) {
    void* matrix = pointer_to(batch.address(0, row));
    check(cusolverDnXgetrf(handle, nullptr, n, n, type, matrix, n, pivots, type,
                           pointer_to(work.address()), device_bytes, host_work.data(), host_bytes,
                           pointer_to<int>(batch.address(2, row))));
    check(cusolverDnXgetrs(handle, nullptr, CUBLAS_OP_N, n, batch.sides, type, matrix, n, pivots,
                           type, pointer_to(batch.address(1, row)), n, unused_status));
  }
  if (host_bytes > 0) memory.synchronize();
}

template <class T, class Getrf, class Getrs>
void solve_together(const SolveBatch& batch, const Launch& launch, const Turn& turn, Getrf getrf,
                    Getrs getrs) {
  cublasHandle_t handle = blas(turn);
  Memory& memory = launch.device.memory();
  const int n = batch.n;
  constexpr Index most = 1 << 15;
  for (Index first = launch.rows.begin; first < launch.rows.end; first += most) {
    const auto count = static_cast<int>(std::min(most, launch.rows.end - first));
    std::vector<Address> addresses;
    for (const std::size_t argument : {0, 1}) {
      for (int i = 0; i < count; ++i) addresses.push_back(batch.address(argument, first + i));
    }
    const Buffer table = memory.allocate(std::ssize(addresses) * Index{sizeof(Address)});
    memory.upload(table.address(), addresses.data(), table.bytes());
    const Buffer pivots = memory.allocate(Index{sizeof(int)} * n * count);
    T** matrices = pointer_to<T*>(table.address());
    int unused_status = 0;
    check(getrf(handle, n, matrices, n, pointer_to<int>(pivots.address()),
                pointer_to<int>(batch.address(2, first)), count));
    check(getrs(handle, CUBLAS_OP_N, n, batch.sides, matrices, n, pointer_to<int>(pivots.address()),
                matrices + count, n, &unused_status, count));
  }
}

void run_solve(const Solve& /*solve*/, const Launch& launch) {
  const SolveBatch batch(launch);
  const Turn turn(launch);
  // cuBLAS gives a whole matrix to few threads, which pays only for many small ones.
  if (launch.rows.size() * 16 < batch.n) {
    solve_one_by_one(batch, launch, turn);
  } else if (batch.dtype == DType::float32) {
    solve_together<float>(batch, launch, turn, cublasSgetrfBatched, cublasSgetrsBatched);
  } else if (batch.dtype == DType::float64) {
    solve_together<double>(batch, launch, turn, cublasDgetrfBatched, cublasDgetrsBatched);
  } else if (batch.dtype == DType::complex64) {
    solve_together<cuComplex>(batch, launch, turn, cublasCgetrfBatched, cublasCgetrsBatched);
  } else {
    solve_together<cuDoubleComplex>(batch, launch, turn, cublasZgetrfBatched, cublasZgetrsBatched);
  }
}

[[maybe_unused]] const bool registered =
    product_runners.add(DeviceKind::cuda, run_product, run_products) &&
    solve_runners.add(DeviceKind::cuda, run_solve);

}  // namespace
}  // namespace abreast::detail
