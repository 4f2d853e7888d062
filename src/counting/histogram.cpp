#include <bit>
#include <cmath>
#include <limits>

#include "abreast/counting.h"
#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "distributed/spread.h"
#include "graph/data_check.h"
#include "graph/stand_in.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)
using Kind = Error::Kind;

namespace {

/// Gives the bin of each value, or `Scatter::nowhere`.
using FindBins = FunctionRef<Array(const Array&)>;

/// Those that the data span, or will once a step is run.
std::shared_ptr<Ranks> ranks_of(const Array& x, const std::optional<Array>& weights) {
  for (const Array& data : {x, weights.value_or(x)}) {
    if (const std::shared_ptr<Spread> spread = Spread::of(data.view())) return spread->ranks();
    if (is_traced(data.view())) return Ranks::of_this_thread();
  }
  return nullptr;
}

/// Each row of the data is counted into bins of its own, so that the rows can go to different
/// threads and devices. The rows' length depends on nothing but the number of bins.
Array tally(Array x, std::optional<Array> weights, Index bins, DType dtype, FindBins find_bins,
            std::string_view name) {
  if (weights && weights->shape() != x.shape()) {
    fail(Kind::value, "{}: the weights have the shape {}, and the data {}", name,
         to_string(weights->shape()), to_string(x.shape()));
  }
  check_shape({bins}, dtype, name);
  x = reshape(std::move(x), {-1});
  if (weights) weights = reshape(std::move(*weights), {-1});
  const Index length = std::max<Index>(16384, 8 * bins);
  const Index full_rows = x.size() / length;
  const Array counts = blank({divide_up(x.size(), length), bins}, dtype);
  const std::shared_ptr<Ranks> ranks = ranks_of(x, weights);
  if (ranks && counts.size() > 0)
    Spread::attach(ranks, counts.view(), 0,
                   cuts_by_shares(counts.shape()[0], ranks->terms().shares));
  assign(counts, 0);

  const auto count_rows = [&](Index first, const Shape& shape) {
    if (product(shape) == 0) return;
    const Slice part = {first * length, first * length + product(shape)};
    Array offsets =
        find_bins(reshape(x[part], shape)) + positions(shape, {bins, 0}, name, ranks != nullptr);
    record_scatter(
        counts[{first, first + shape[0]}].view(), std::move(offsets),
        weights ? Port{reshape((*weights)[part], shape).view()} : constant_port(1, dtype, name),
        {.adds = true, .by_rows = true});
  };
  count_rows(0, {full_rows, length});
  count_rows(full_rows, {1, x.size() % length});
  const Array total = sum(counts, 0);
  return distributed::spans(total) && bins < least_spanning_size ? distributed::replicate(total)
                                                                 : total;
}

std::pair<double, double> range_of(const Array& x, const HistogramOptions& options) {
  auto [low, high] = options.range.value_or(std::pair(0.0, 1.0));
  if (!options.range && x.size() > 0) {
    const std::vector<double> extremes = stack({min(x), max(x)}).to_vector<double>();
    low = extremes[0];
    high = extremes[1];
  }
  if (!std::isfinite(high - low) || high < low) {
    fail(Kind::value, "histogram: the {} from {} to {} is not finite and ascending",
         options.range ? "range" : "data's range", low, high);
  }
  return low == high ? std::pair(low - 0.5, high + 0.5) : std::pair(low, high);
}

/// As NumPy rounds them: a range that comes from float32 data is divided in float32.
Array equal_edges(const Array& x, Index bins, const HistogramOptions& options) {
  if (bins < 1) fail(Kind::value, "histogram: there must be at least 1 bin, not {}", bins);
  check_shape({bins}, DType::float64, "histogram");
  const auto [low, high] = range_of(x, options);
  const DType dtype = x.dtype() == DType::float32 ? DType::float32 : DType::float64;
  const DType computed = options.range || x.size() == 0 ? DType::float64 : dtype;
  const Array index = positions({bins + 1}, {1}, "histogram");
  const Array step = (full({}, high, computed) - low) / bins;
  Array edges = astype(where(index == bins, high, astype(index, computed) * step + low), dtype);

  const double unit = std::ldexp(std::max(-low, high), dtype == DType::float32 ? -20 : -49);
  const bool near_rounding =
      (high - low) / static_cast<double>(bins) < unit + std::numeric_limits<float>::min();
  if (near_rounding && any(edges[Slice{1}] <= edges[{0, -1}]).item<bool>()) {
    fail(Kind::value, "histogram: {} cannot tell {} bins from {} to {} apart", to_string(dtype),
         bins, low, high);
  }
  return edges;
}

Array given_edges(const Array& edges) {
  if (edges.ndim() != 1 || edges.size() < 2 || is_complex(edges.dtype()) ||
      !all(edges[Slice{1}] >= edges[{0, -1}]).item<bool>()) {
    fail(Kind::value, "histogram: the edges must be two or more real numbers that ascend");
  }
  return copy(edges);
}

/// A guess, corrected by the edges themselves, so that rounding puts no value into a wrong bin.
Array equal_bin(const Array& x, const Array& edges) {
  const Index bins = edges.size() - 1;
  const Array low = astype(edges[0], DType::float64);
  const Array scale = bins / (edges[-1] - low);
  const Array guess = clip(astype((x - low) * scale, DType::int64), 0, bins - 1);
  return minimum(guess - (x < look_up(edges, guess)) + (x >= look_up(edges[Slice{1}], guess)),
                 bins - 1);
}

Array searched_bin(const Array& x, const Array& edges) {
  const Index bins = edges.size() - 1;
  Array bin = broadcast_to(zeros({}, DType::int64), x.shape());
  for (auto step = std::bit_floor(static_cast<std::uint64_t>(bins - 1)); step > 0; step /= 2) {
    const Array next = minimum(bin + step, bins - 1);
    bin = where(look_up(edges, next) <= x, next, std::move(bin));
  }
  return bin;
}

}  // namespace

Array bincount(Array x, std::optional<Array> weights, Index minlength) {
  constexpr std::string_view name = "bincount";
  require_value(x, name);
  if (x.ndim() != 1)
    fail(Kind::value, "bincount: the shape {} is not that of a vector", to_string(x.shape()));
  if (is_floating(x.dtype()) && x.size() > 0) {
    fail(Kind::type, "bincount takes integers, not {}", to_string(x.dtype()));
  }
  if (minlength < 0) fail(Kind::value, "bincount: minlength is {}", minlength);
  if (weights) check_conversion(weights->dtype(), DType::float64, name);
  Index bins = minlength;
  if (is_traced(x.view())) {
    if (bins == 0)
      fail(Kind::value, "bincount: inside a step, minlength must give the number of bins");
    const auto complaint = [bins](const std::string& where, const std::string& value) {
      return Error(Kind::index,
                   fmt::format("bincount: element {} is {}, which is none of the {} bins", where,
                               value, bins));
    };
    Check left_to_the_tape;
    x = where(look_for((x < 0) | (x >= bins), x, complaint, left_to_the_tape), x, 0);
  } else if (x.size() > 0) {
    const std::vector<double> extremes = stack({min(x), max(x)}).to_vector<double>();
    if (extremes[0] < 0) fail(Kind::value, "bincount: the element {} is negative", extremes[0]);
    bins = std::max(bins, static_cast<Index>(std::min(extremes[1], 0x1p60)) + 1);
  }
  const DType dtype = weights ? DType::float64 : DType::int64;
  const auto own_bin = [](const Array& values) { return astype(values, DType::int64); };
  return tally(std::move(x), std::move(weights), bins, dtype, own_bin, name);
}

Histogram histogram(Array x, HistogramOptions options) {
  constexpr std::string_view name = "histogram";
  require_value(x, name);
  check_conversion(x.dtype(), DType::float64, name);
  const Index* bins = std::get_if<Index>(&options.bins);
  const Array edges =
      bins != nullptr ? equal_edges(x, *bins, options) : given_edges(std::get<Array>(options.bins));
  const auto find_bins = [&](const Array& values) {
    Array bin = bins != nullptr ? equal_bin(values, edges) : searched_bin(values, edges);
    return where((values >= edges[0]) & (values <= edges[-1]), std::move(bin), Scatter::nowhere);
  };

  // Single-precision weights are added in double precision, in which their order hardly shows.
  const DType weighed = options.weights ? options.weights->dtype() : DType::int64;
  const DType dtype = is_floating(weighed) ? result_type(weighed, DType::float64) : DType::int64;
  Array counts =
      tally(std::move(x), std::move(options.weights), edges.size() - 1, dtype, find_bins, name);
  if (options.density) {
    counts = counts / astype(edges[Slice{1}] - edges[{0, -1}], DType::float64) / sum(counts);
  } else if (is_floating(weighed)) {
    counts = astype(std::move(counts), weighed);
  }
  return {std::move(counts), edges};
}

}  // namespace abreast
