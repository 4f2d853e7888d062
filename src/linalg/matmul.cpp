#include <algorithm>
#include <utility>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/linalg.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/stand_in.h"
#include "linalg/across_ranks.h"
#include "linalg/tasks.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

constexpr std::string_view name = "matmul";

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Shape with_matrix(Shape batch, Index rows, Index columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Index rows_of(const Array& x) { return x.shape()[x.ndim() - 2]; }

bool is_column_major_matrix(const Array& x) {
  const std::optional<BlasMatrix> matrix = BlasMatrix::of(x.view());
  return x.ndim() == 2 && matrix && matrix->transposed;
}

/// For what BLAS does not do, or does no better: one fused reduction.
Array sum_of_products(Array a, Array b, DType dtype) {
  Array terms = expand_dims(std::move(a), -1) * expand_dims(std::move(b), -3);
  if (dtype == DType::boolean) return any(std::move(terms), -2);
  Array total = sum(std::move(terms), -2);
  return total.dtype() == dtype ? total : astype(std::move(total), dtype);
}

bool suits_blas(const Layout& layout) { return BlasMatrix::of(layout).has_value(); }

/// The three have the same axes before their matrices, and none of those has extent 1.
void record_product(const View& a, const View& b, const View& c) {
  static const auto* const task = new std::shared_ptr<const Task>(std::make_shared<Product>());
  Queue::of_this_thread().record_new(Node::Kind::call, [&](Node& node) {
    node.task = *task;
    node.cost.add_operations(c.dtype, (is_complex(c.dtype) ? 8.0 : 2.0) *
                                          static_cast<double>(c.size()) *
                                          static_cast<double>(a.shape.back()));
    node.ports.emplace_back(a);
    Layout& for_all_rows = node.ports.emplace_back(b).view;
    for_all_rows.shape.insert(c.rank() - 2, c.shape[c.rank() - 2]);
    for_all_rows.strides.insert(c.rank() - 2, 0);
    node.ports.emplace_back(c, Access::write);
  });
}

Array record_product(Array a, Array b, const Shape& batch, DType dtype) {
  View c = new_view(with_matrix(batch, rows_of(a), b.shape().back()), dtype,
                    axis_order(batch.size() + 2), name);
  Shape axes = axis_order(c.rank());
  axes.erase_if([&](Index axis) { return axis < std::ssize(batch) && batch[axis] == 1; });
  const auto input = [&](Array x) {
    const Shape shape = with_matrix(batch, rows_of(x), x.shape().back());
    const Shape order = axis_order(x.ndim());
    const bool spans = spans_ranks(x.view());
    const auto will_do = [&](const Layout& layout) {
      return suits_blas(layout) && (!spans || is_dense_in(layout, order));
    };
    View view = converted(std::move(x).view(), dtype, order, will_do, name);
    broadcast(view, shape, name);
    return View{select_axes(view, axes), std::move(view.storage)};
  };
  const View first = input(std::move(a));
  record_product(first, input(std::move(b)), {select_axes(c, axes), c.storage});
  return Array(std::move(c));
}

/// Two matrices that BLAS takes as they are. A loop of small ones is bound by the time to record
/// it.
bool are_plain_matrices(const View& a, const View& b) {
  return a.rank() == 2 && b.rank() == 2 && a.dtype == b.dtype && is_floating(a.dtype) &&
         a.shape[1] == b.shape[0] && a.shape[0] > 1 && a.shape[1] > 0 && b.shape[1] > 0 &&
         a.shape[0] <= largest_blas_extent && b.shape[0] <= largest_blas_extent &&
         b.shape[1] <= largest_blas_extent && suits_blas(a) && suits_blas(b) &&
         (a.strides[1] == 1 || b.strides[1] == 1) && !spans_ranks(a) && !spans_ranks(b);
}

Array product_of_matrices(Array a, Array b, const Shape& batch) {
  const DType dtype = result_type(a.dtype(), b.dtype());
  const Index m = rows_of(a);
  const Index n = b.shape().back();
  const Index k = a.shape().back();
  if (a.size() == 0 || b.size() == 0) return zeros(with_matrix(batch, m, n), dtype);
  if (!is_floating(dtype) || (m == 1 && n == 1) || std::max({m, n, k}) > largest_blas_extent) {
    return sum_of_products(std::move(a), std::move(b), dtype);
  }
  if (product(batch) == 1 && (spans_ranks(a.view()) || spans_ranks(b.view())))
    return reshape(product_across_ranks(reshape(a, {m, k}), reshape(b, {k, n})),
                   with_matrix(batch, m, n));
  // Column-major in, column-major out: the transposed product has the layout that BLAS is given.
  if (is_column_major_matrix(a) && is_column_major_matrix(b)) {
    return transpose(
        record_product(transpose(std::move(b)), transpose(std::move(a)), batch, dtype));
  }
  // A stack times one matrix is one tall product.
  if (b.ndim() == 2 && a.ndim() > 2 && is_contiguous(a) && a.size() / k <= largest_blas_extent) {
    return reshape(product_of_matrices(reshape(std::move(a), {-1, k}), std::move(b), {}),
                   with_matrix(batch, m, n));
  }
  return record_product(std::move(a), std::move(b), batch, dtype);
}

}  // namespace

Array matmul(Array a, Array b) {
  require_value(a, name);
  require_value(b, name);
  if (are_plain_matrices(a.view(), b.view())) {
    const Index n = b.shape()[1];
    const Layout result = {a.dtype(), 0, {a.shape()[0], n}, {n, 1}};
    check_shape(result.shape, result.dtype, name);
    Array c(new_view_like(result, result.dtype, name));
    record_product(a.view(), b.view(), c.view());
    return c;
  }
  const auto refuse = [&](std::string_view reason) {
    fail(Error::Kind::value, "matmul: the shapes {} and {} do not match: {}", to_string(a.shape()),
         to_string(b.shape()), reason);
  };
  if (a.ndim() == 0 || b.ndim() == 0) refuse("each needs an axis; use * to scale");
  const bool a_is_vector = a.ndim() == 1;
  const bool b_is_vector = b.ndim() == 1;
  if (a.shape().back() != (b_is_vector ? b.shape()[0] : rows_of(b))) {
    refuse("the first must have as many columns as the second has rows");
  }
  if (a_is_vector) a = expand_dims(std::move(a), 0);
  if (b_is_vector) b = expand_dims(std::move(b), 1);
  const Shape batch = broadcast_shapes(batch_of(a.shape()), batch_of(b.shape()), "matmul's batch");
  Array c = product_of_matrices(std::move(a), std::move(b), batch);
  if (a_is_vector) c = squeeze(std::move(c), -2);
  if (b_is_vector) c = squeeze(std::move(c), -1);
  return c;
}

Array dot(Array a, Array b) {
  if (a.ndim() == 0 || b.ndim() == 0) return std::move(a) * std::move(b);
  if (b.ndim() > 2)
    fail(Error::Kind::value, "dot: the shape {} has over two axes; use matmul",
         to_string(b.shape()));
  return matmul(std::move(a), std::move(b));
}

}  // namespace abreast
