#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/linalg.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/data_check.h"
#include "linalg/tasks.h"

namespace abreast::linalg {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

constexpr std::string_view name = "solve";

/// A copy that LAPACK may overwrite: the matrices transposed, and broadcast to `batch`.
Array work_copy(Array x, Shape batch, DType dtype) {
  batch.push_back(x.shape().back());
  batch.push_back(x.shape()[x.ndim() - 2]);
  Array work = blank(batch, dtype);
  assign(work, matrix_transpose(std::move(x)));
  return work;
}

Error singular(const std::string& where, const std::string& pivot, bool batched) {
  return {Error::Kind::linalg, fmt::format("solve: {} is singular: pivot {} is exactly 0",
                                           batched ? "matrix " + where : "the matrix", pivot)};
}

}  // namespace

Array solve(Array a, Array b) {
  require_value(a, name);
  require_value(b, name);
  const bool b_is_vector = b.ndim() == 1;
  if (a.ndim() < 2 || a.shape().back() != a.shape()[a.ndim() - 2]) {
    fail(Error::Kind::value, "solve: the matrix must be square, and has the shape {}",
         to_string(a.shape()));
  }
  const Index n = a.shape().back();
  if (b.ndim() == 0 || b.shape()[b_is_vector ? 0 : b.ndim() - 2] != n) {
    fail(Error::Kind::value, "solve: the shapes {} and {} do not match: the second needs {} rows",
         to_string(a.shape()), to_string(b.shape()), n);
  }
  if (b_is_vector) b = expand_dims(std::move(b), 1);
  const Index sides = b.shape().back();
  if (sides > largest_blas_extent) {
    fail(Error::Kind::value, "solve: {} right-hand sides are more than LAPACK can count", sides);
  }
  const Shape batch = broadcast_shapes({a.shape().begin(), a.shape().end() - 2},
                                       {b.shape().begin(), b.shape().end() - 2}, "solve's batch");
  DType dtype = result_type(a.dtype(), b.dtype());
  if (!is_floating(dtype)) dtype = DType::float64;

  Array x = work_copy(std::move(b), batch, dtype);
  if (x.size() > 0) {
    const Array pivots = blank(batch, DType::int32);
    const Index rows = pivots.size();
    const auto size = static_cast<double>(n);
    Cost cost;
    cost.add_operations(dtype,
                        (is_complex(dtype) ? 8.0 : 2.0) * static_cast<double>(rows) * size * size *
                            (size / 3 + static_cast<double>(sides)),
                        /*slowness=*/3);
    record_call(
        std::make_shared<Solve>(),
        {{reshape(work_copy(std::move(a), batch, dtype), {rows, n, n}).view(), Access::update},
         {reshape(x, {rows, sides, n}).view(), Access::update},
         {reshape(pivots, {rows}).view(), Access::write}},
        cost);
    x = checked(matrix_transpose(std::move(x)), pivots != 0, pivots,
                [batched = !batch.empty()](const auto& where, const auto& pivot) {
                  return singular(where, pivot, batched);
                });
  } else {
    x = matrix_transpose(std::move(x));
  }
  return b_is_vector ? squeeze(std::move(x), -1) : x;
}

}  // namespace abreast::linalg
