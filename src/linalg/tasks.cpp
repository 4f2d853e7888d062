#include "linalg/tasks.h"

#include <algorithm>

#include "schedule/calibration.h"

namespace abreast::detail {
namespace {

void multiply_squares(Device& device, DType dtype, Index n, Location a, Location b, Location c) {
  const Layout square = {dtype, 0, {n, n}, {n, 1}};
  const Layout for_all_rows = {dtype, 0, {n, n, n}, {0, n, 1}};
  const Argument arguments[] = {{&square, a}, {&for_all_rows, b}, {&square, c}};
  device.run(Product(), {device, arguments, {0, n}});
}

[[maybe_unused]] const bool offered = offer_product_for_calibration(multiply_squares);

}  // namespace

constinit Runners<Product> product_runners(run_product_on_cpu);
constinit Runners<Solve> solve_runners(run_solve_on_cpu);

void Product::run(const Launch& launch) const { product_runners(*this, launch); }

bool Product::try_to_run_together(const Launch& first, const Members& members) const {
  return product_runners(*this, first, members);
}

void Solve::run(const Launch& launch) const { solve_runners(*this, launch); }

std::optional<BlasMatrix> BlasMatrix::of(const Layout& layout) {
  for (const bool transposed : {false, true}) {
    const std::size_t outer = layout.rank() - (transposed ? 1 : 2);
    const std::size_t inner = layout.rank() - (transposed ? 2 : 1);
    const Index leading = layout.shape[outer] == 1 ? layout.shape[inner] : layout.strides[outer];
    if ((layout.shape[inner] == 1 || layout.strides[inner] == 1) &&
        leading >= layout.shape[inner] && leading <= largest_blas_extent) {
      return BlasMatrix{transposed, static_cast<int>(leading)};
    }
  }
  return std::nullopt;
}

ProductBatch::ProductBatch(const Launch& launch)
    : arguments(launch.arguments),
      dtype(arguments[2].layout->dtype),
      space(IndexSpace::leading(arguments, arguments[2].layout->shape,
                                arguments[2].layout->rank() - 2)),
      members{0, 1},
      n(static_cast<int>(arguments[2].layout->shape.back())),
      k(static_cast<int>(arguments[0].layout->shape.back())),
      a(BlasMatrix::of(*arguments[0].layout).value_or(BlasMatrix())),
      b(BlasMatrix::of(*arguments[1].layout).value_or(BlasMatrix())) {
  const Layout& c = *arguments[2].layout;
  if (c.rank() == 2) {
    first_row = launch.rows.begin;
    m = static_cast<int>(launch.rows.size());
  } else {
    members = space.flat_rows(launch);
    m = static_cast<int>(c.shape[c.rank() - 2]);
  }
}

}  // namespace abreast::detail
