#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "abreast/linalg.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "devices/cpu/float_mode.h"
#include "graph/build.h"
#include "kernels/elimination.h"
#include "linalg/fit.h"
#include "support/settings.h"

namespace abreast {
namespace detail {
namespace {

constexpr std::size_t most_vectors = 500;

void fit_on_cpu(const Fit& /*fit*/, const Launch& launch) {
  [[maybe_unused]] const StandardFloatMode mode;
  const auto elements = [&](int k) { return pointer_to<double>(launch.arguments[k].address()); };
  const Shape& shape = launch.arguments[0].layout->shape;
  const kernels::Elimination work = {elements(0), elements(1), elements(2), shape[2], shape[1]};
  work.solve(0, 1, [] {});
}

/// In blocks, which can go to different devices.
Array by_products_of_matrices(const std::vector<Array>& vectors, Index length) {
  constexpr Index block = 2048;
  const auto of_blocks = [&](Index first, const Shape& shape) {
    std::vector<Array> parts;
    parts.reserve(vectors.size());
    for (const Array& x : vectors)
      parts.push_back(
          astype(reshape(broadcast_to(x, {length})[{first, first + product(shape)}], shape),
                 DType::float64));
    const Array rows = stack(std::move(parts), 1);
    return sum(matmul(rows, matrix_transpose(rows)), 0, /*keepdims=*/true);
  };
  return of_blocks(0, {length / block, block}) +
         of_blocks(length - length % block, {1, length % block});
}

/// Some matrices that add up to the sums of the products of each two.
Array sums_of_products(std::vector<Array> vectors, Index length) {
  const Index count = std::ssize(vectors);
  if (length == 0) return zeros({1, count, count});
  if (count > Kernel::most_gram_vectors) return by_products_of_matrices(vectors, length);
  Array blocks = blank({divide_up(length, Kernel::gram_block), count, count});
  Node node = {.kind = Node::Kind::gram};
  node.ports.push_back({blocks.view(), Access::write});
  for (Array& vector : vectors)
    node.ports.push_back({fitted(std::move(vector), {length}, "regress")});
  Queue::of_this_thread().record(std::move(node));
  constexpr Index most_for_fit = 65536;
  return blocks.size() <= most_for_fit ? blocks : sum(std::move(blocks), 0, /*keepdims=*/true);
}

}  // namespace

constinit Runners<Fit> fit_runners(fit_on_cpu);

void Fit::run(const Launch& launch) const {
  if (!settings().dump_kernels.empty()) dump_source(source());
  fit_runners(*this, launch);
}

}  // namespace detail

Array linalg::regress(std::vector<Array> vectors, Array values) {
  using namespace detail;  // NOLINT(google-build-using-namespace)
  if (vectors.empty() || vectors.size() > most_vectors)
    fail(Error::Kind::value, "regress takes 1 to {} vectors, not {}", most_vectors, vectors.size());
  vectors.push_back(std::move(values));
  Shape shape = {1};
  for (const Array& vector : vectors) {
    require_value(vector, "regress");
    check_conversion(vector.dtype(), DType::float64, "regress");
    if (vector.ndim() > 1)
      fail(Error::Kind::value, "regress: the shape {} is not that of a vector",
           to_string(vector.shape()));
    shape = broadcast_shapes(shape, vector.shape(), "regress");
  }
  const Index count = std::ssize(vectors);
  Array products = sums_of_products(std::move(vectors), shape[0]);
  if (distributed::spans(products)) products = distributed::replicate(products);
  const Array weights = blank({1, count - 1});
  Cost cost;
  cost.add_operations(DType::float64, static_cast<double>(count * count * count), /*slowness=*/100);
  record_call(std::make_shared<Fit>(),
              {{expand_dims(std::move(products), 0).view()},
               {blank({1, kernels::Elimination::work_size(count)}).view(), Access::write},
               {weights.view(), Access::write}},
              cost);
  return weights[0];
}

}  // namespace abreast
