#pragma once

#include <limits>
#include <optional>

#include "devices/index_space.h"
#include "devices/task.h"

namespace abreast::detail {

/// BLAS and LAPACK count in `int`.
inline constexpr Index largest_blas_extent = std::numeric_limits<int>::max();

/// How BLAS sees the last two axes of a layout, taken as a row-major matrix.
struct BlasMatrix {
  bool transposed = false;
  int leading = 1;

  /// Empty unless one of the two axes has stride 1.
  static std::optional<BlasMatrix> of(const Layout& layout);
};

/// `c = a @ b` on the arguments `a[..., m, k]`, `b[..., m, k, n]` and `c[..., m, n]`. `b` has
/// stride 0 along m, so that with no batch the rows are those of the matrix. `c` is row-major.
class Product final : public Task {
 public:
  std::string name() const override { return "matmul"; }
  void run(const Launch& launch) const override;
  bool try_to_run_together(const Launch& first, const Members& members) const override;
  bool batches_with(const Task& other) const override {
    return dynamic_cast<const Product*>(&other) != nullptr;
  }
};

/// The products of one launch.
struct ProductBatch {
  explicit ProductBatch(const Launch& launch);

  /// Of matrix `argument` in one product.
  Address address(std::size_t argument, Index member) const {
    return arguments[argument].address(first_row * arguments[argument].layout->strides[0] +
                                       space.offset(argument, member));
  }

  std::span<const Argument> arguments;
  DType dtype;
  IndexSpace space;
  Range members;
  Index first_row = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  BlasMatrix a;
  BlasMatrix b;
};

/// Solves a system for each row, in place. The arguments are dense: the matrices `[rows, n, n]`
/// and right-hand sides `[rows, count, n]`, both with their columns contiguous, and `int32[rows]`,
/// which becomes the number of the first zero pivot, or 0.
class Solve final : public Task {
 public:
  std::string name() const override { return "solve"; }
  void run(const Launch& launch) const override;
};

struct SolveBatch {
  explicit SolveBatch(const Launch& launch)
      : arguments(launch.arguments),
        dtype(arguments[0].layout->dtype),
        n(static_cast<int>(arguments[0].layout->shape[1])),
        sides(static_cast<int>(arguments[1].layout->shape[1])) {}

  Address address(std::size_t argument, Index row) const {
    return arguments[argument].address(row * arguments[argument].layout->strides[0]);
  }

  std::span<const Argument> arguments;
  DType dtype;
  int n;
  int sides;
};

extern Runners<Product> product_runners;
extern Runners<Solve> solve_runners;

void run_product_on_cpu(const Product& product, const Launch& launch);
void run_solve_on_cpu(const Solve& solve, const Launch& launch);

}  // namespace abreast::detail
