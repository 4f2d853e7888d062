#include "linalg/cuda/listed_products.h"

#include <cublasLt.h>

#include <array>
#include <optional>
#include <utility>

#include "linalg/cuda/blas_types.h"
#include "support/lru_cache.h"
#include "support/units.h"

namespace abreast::detail {

#if CUBLAS_VERSION < 120900

bool try_listed_products(const ProductBatch& /*like*/, Address /*table*/, int /*count*/,
                         Index /*alignment*/, const CudaDevice::Turn& /*turn*/) {
  return false;
}

#else

namespace {

using Turn = CudaDevice::Turn;
using Choice = std::optional<cublasLtMatmulHeuristicResult_t>;

/// It lasts as long as its device.
struct Library {
  explicit Library(const Turn& /*turn*/) { check(cublasLtCreate(&handle)); }

  cublasLtHandle_t handle = nullptr;
  LruCache<std::array<Index, 10>, Choice, 32> choices;
};

/// cuBLASLt is column-major, so it is asked for the transposed products, with the factors swapped.
class Description {
 public:
  Description(const ProductBatch& p, int count, const Turn& turn) {
    check(cublasLtMatmulDescInit(&operation, compute_type(p.dtype), data_type(p.dtype)));
    set(CUBLASLT_MATMUL_DESC_TRANSA, flag(p.b));
    set(CUBLASLT_MATMUL_DESC_TRANSB, flag(p.a));
    set(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, turn.partition_sms());
    const auto describe = [&](cublasLtMatrixLayoutOpaque_t& layout, int rows, int columns,
                              BlasMatrix matrix) {
      if (matrix.transposed) std::swap(rows, columns);
      check(cublasLtMatrixLayoutInit(&layout, data_type(p.dtype), rows, columns, matrix.leading));
      const std::int32_t mode = CUBLASLT_BATCH_MODE_POINTER_ARRAY;
      check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, &mode,
                                             sizeof mode));
      check(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count,
                                             sizeof count));
    };
    describe(left, p.n, p.k, p.b);
    describe(right, p.k, p.m, p.a);
    describe(result, p.n, p.m, {false, p.n});
  }

  Choice choose(cublasLtHandle_t handle, std::uint32_t alignment) {
    cublasLtMatmulPreferenceOpaque_t preference;
    check(cublasLtMatmulPreferenceInit(&preference));
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{MiB});
    for (const auto attribute :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      prefer(attribute, alignment);
    }
    cublasLtMatmulHeuristicResult_t best = {};
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        handle, &operation, &left, &right, &result, &result, &preference, 1, &best, &found);
    return status == CUBLAS_STATUS_SUCCESS && found > 0 ? Choice(best) : std::nullopt;
  }

  cublasLtMatmulDescOpaque_t operation = {};
  cublasLtMatrixLayoutOpaque_t left = {};
  cublasLtMatrixLayoutOpaque_t right = {};
  cublasLtMatrixLayoutOpaque_t result = {};

 private:
  void set(cublasLtMatmulDescAttributes_t attribute, std::int32_t value) {
    check(cublasLtMatmulDescSetAttribute(&operation, attribute, &value, sizeof value));
  }
};

}  // namespace

bool try_listed_products(const ProductBatch& like, Address table, int count, Index alignment,
                         const Turn& turn) {
  // A peer library may have loaded an older copy.
  if (cublasLtGetVersion() < 120900) return false;
  auto& library = turn.state<Library>();
  Description description(like, count, turn);
  const Choice choice = library.choices.find_or_make(
      {static_cast<Index>(like.dtype), like.m, like.n, like.k, like.a.leading, like.b.leading,
       flag(like.a), flag(like.b), alignment, count},
      [&] {
        const Preparing preparing;
        return description.choose(library.handle, static_cast<std::uint32_t>(alignment));
      });
  if (!choice) return false;
  const Buffer work = NoRoomToStart::during(
      [&] { return turn.memory().allocate(static_cast<Index>(choice->workspaceSize)); });
  const auto list = [&](Index argument) {
    return pointer_to(table + argument * count * sizeof(Address));
  };
  const void* a = list(0);
  const void* b = list(1);
  void* c = list(2);
  check(cublasLtMatmul(library.handle, &description.operation, address_of_factor(1, like.dtype), b,
                       &description.left, a, &description.right, address_of_factor(0, like.dtype),
                       c, &description.result, c, &description.result, &choice->algo,
                       pointer_to(work.address()), choice->workspaceSize, turn.stream()));
  return true;
}

#endif

}  // namespace abreast::detail
