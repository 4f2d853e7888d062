#include "abreast/cumulative.h"

#include <complex>
#include <utility>

#include "abreast/creation.h"
#include "abreast/views.h"
#include "cumulative/scan.h"
#include "graph/build.h"
#include "kernels/scans.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

constexpr Index block_length = kernels::block_length;

/// The last of `arrays` is the output.
void record_scan(Scan::Kind kind, std::initializer_list<Array> arrays) {
  const Array& input = *arrays.begin();
  if (input.size() == 0) return;
  SmallVector<Port, 3> ports;
  for (const Array& x : arrays) {
    // The blocks of a single matrix are the rows, and can be split.
    ports.push_back({x.ndim() > 3 && x.shape()[0] == 1 ? x[0].view() : x.view()});
  }
  ports.back().access = Access::write;
  Cost cost;
  cost.add_operations(input.dtype(), static_cast<double>(input.size()), /*slowness=*/16);
  record_call(std::make_shared<Scan>(kind), std::move(ports), cost);
}

/// Sums the blocks first, so that each can then be done on its own.
void sum_block_by_block(const Array& input, const Array& output) {
  const Index matrices = input.shape()[0];
  const Index blocks = input.shape()[1] / block_length;
  const Index width = input.shape()[2];
  const auto whole_blocks = [&](const Array& x) {
    return reshape(x(Slice{}, Slice{0, blocks * block_length}),
                   {matrices, blocks, block_length, width});
  };
  const auto rest = [&](const Array& x) { return x(Slice{}, Slice{blocks * block_length}); };

  const Array sums = blank({matrices, blocks, width}, input.dtype());
  record_scan(Scan::Kind::block_sum, {whole_blocks(input), expand_dims(sums, 2)});
  const Array starts = blank({matrices, blocks + 1, width}, input.dtype());
  assign(starts(Slice{}, 0),
         is_complex(input.dtype()) ? Scalar(std::complex(-0.0, -0.0)) : Scalar(-0.0));
  record_scan(Scan::Kind::sum_in_turn, {sums, starts(Slice{}, Slice{1})});
  record_scan(Scan::Kind::sum, {whole_blocks(input), starts(Slice{}, Slice{0, blocks}, newaxis),
                                whole_blocks(output)});
  record_scan(Scan::Kind::sum, {rest(input), starts(Slice{}, Slice{blocks}), rest(output)});
}

Array accumulate(Array&& x, std::optional<Index> axis, Scan::Kind kind, std::string_view name) {
  require_value(x, name);
  if (!axis || x.ndim() == 0) x = reshape(std::move(x), {-1});
  const auto along = static_cast<Index>(checked_axis(axis.value_or(0), x.ndim(), name));
  const DType dtype = accumulated_type(x.dtype());
  const Shape order = memory_order(x.view());
  Array result(new_view(x.shape(), dtype, order, name));
  if (result.size() == 0) return result;

  const Index length = x.shape()[along];
  const Index width = length == 1 ? 1 : result.strides()[along];
  const auto as_matrices = [&](View view) {
    view.shape = {result.size() / (length * width), length, width};
    view.strides = {length * width, width, 1};
    return Array(std::move(view));
  };
  const auto will_do = [&](const Layout& layout) { return is_dense_in(layout, order); };
  const Array input = as_matrices(converted(std::move(x).view(), dtype, order, will_do, name));
  const Array output = as_matrices(result.view());
  // Both ways give the same bits. Reading twice pays if there are too few matrices to share out.
  if (kind == Scan::Kind::sum && length >= 8 * block_length && input.shape()[0] < 128) {
    sum_block_by_block(input, output);
  } else {
    record_scan(kind, {input, output});
  }
  return result;
}

}  // namespace

Array cumulative_sum(Array x, std::optional<Index> axis) {
  return accumulate(std::move(x), axis, Scan::Kind::sum, "cumulative_sum");
}

// The product of a block could overflow where the running product does not, as after a 0.
Array cumulative_prod(Array x, std::optional<Index> axis) {
  return accumulate(std::move(x), axis, Scan::Kind::product_in_turn, "cumulative_prod");
}

}  // namespace abreast
