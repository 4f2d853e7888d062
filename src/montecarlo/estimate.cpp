#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "abreast/montecarlo.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "graph/stand_in.h"
#include "graph/unstored.h"
#include "kernels/elimination.h"
#include "montecarlo/student.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

using Kind = Error::Kind;

constexpr std::string_view name = "estimate";
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t most_controls = 32;

/// Of the means of groups, for several vectors.
struct Spread {
  explicit Spread(std::size_t size) : means(size), products(size * size) {}

  /// Takes in more groups, by Chan, Golub and LeVeque's formula.
  void add(std::span<const Array> vectors, Index group) {
    const std::size_t size = vectors.size();
    const auto of_groups = [&](std::size_t k) {
      Array x = astype(vectors[k], DType::float64);
      return group > 1 ? mean(reshape(std::move(x), {-1, group}), 1) : x;
    };
    std::vector<Array> sums(size);
    for (std::size_t k = 0; k < size; ++k) sums[k] = mean(of_groups(k));
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        Array x = of_groups(i) - sums[i];
        sums.push_back(
            sum(i == j ? square(std::move(x)) : std::move(x) * (of_groups(j) - sums[j])));
      }
    }
    const std::vector<double> found = stack(std::move(sums)).to_vector<double>();

    const Index more = vectors[0].size() / group;
    const double weight = static_cast<double>(more) / static_cast<double>(count + more);
    for (std::size_t i = 0, at = size; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        products[j * size + i] = products[i * size + j] +=
            found[at++] +
            static_cast<double>(count) * weight * (found[i] - means[i]) * (found[j] - means[j]);
      }
    }
    for (std::size_t k = 0; k < size; ++k) means[k] += weight * (found[k] - means[k]);
    count += more;
  }

  Index count = 0;
  std::vector<double> means;
  std::vector<double> products;  ///< the sums of those of the deviations
};

/// The controls and then the samples, flat.
std::vector<Array> vectors_of(const Array& samples, const EstimateOptions& options) {
  if (options.controls.size() > most_controls)
    fail(Kind::value, "estimate takes at most {} controls, not {}", most_controls,
         options.controls.size());
  std::vector<Array> vectors(std::from_range,
                             std::views::transform(options.controls, &Control::samples));
  vectors.push_back(samples);
  for (Array& x : vectors) {
    require_value(x, name);
    check_conversion(x.dtype(), DType::float64, name);
    if (x.shape() != samples.shape()) {
      fail(Kind::value, "estimate: a control has the shape {}, and the samples {}",
           to_string(x.shape()), to_string(samples.shape()));
    }
    x = reshape(std::move(x), {-1});
  }
  if (samples.size() == 0) fail(Kind::value, "estimate: there are no samples");
  return vectors;
}

Index group_of(const Array& samples, const EstimateOptions& options) {
  if (options.group) {
    if (*options.group >= 1 && samples.size() % *options.group == 0) return *options.group;
    fail(Kind::value, "estimate: {} samples do not fall into groups of {}", samples.size(),
         *options.group);
  }
  Index groups = groups_of(samples.view());
  for (const Control& control : options.controls)
    groups = std::gcd(groups, groups_of(control.samples.view()));
  return groups == 0 ? 1 : samples.size() / groups;
}

Index count_failed(std::span<const Array> vectors) {
  Array is_sound = isfinite(vectors[0]);
  for (const Array& x : vectors.subspan(1)) is_sound = std::move(is_sound) & isfinite(x);
  return vectors[0].size() - sum(std::move(is_sound)).item<Index>();
}

}  // namespace

Estimate estimate(const Array& samples, const EstimateOptions& options) {
  if (!(options.confidence > 0 && options.confidence < 1))
    fail(Kind::value, "estimate: the confidence must be between 0 and 1, not {}",
         options.confidence);
  const std::vector<Array> vectors = vectors_of(samples, options);
  Index group = group_of(samples, options);
  Estimate result = {
      nan, nan, nan, nan, options.confidence, samples.size(), samples.size() / group};
  // One group leaves no error to give, and its samples can still fit the controls.
  if (result.groups == 1) group = 1;

  Spread spread(vectors.size());
  for_each_part(vectors, group, [&](std::span<const Array> parts) {
    spread.add(parts, group);
    if (!std::ranges::all_of(spread.means, [](double x) { return std::isfinite(x); }))
      result.failed += count_failed(parts);
  });
  if (result.failed > 0) return result;

  const std::size_t count = options.controls.size();
  std::vector<double> work(kernels::Elimination::work_size(std::ssize(vectors)));
  std::vector<double> weights(count);
  const kernels::Elimination fit = {spread.products.data(), work.data(), weights.data(),
                                    std::ssize(vectors), 1};
  fit.solve(0, 1, [] {});
  result.value = spread.means.back();
  Index freedom = result.groups - 1;
  for (std::size_t k = 0; k < count; ++k) {
    result.value -= weights[k] * (spread.means[k] - options.controls[k].mean);
    if (!fit.adds_nothing(static_cast<int>(k))) --freedom;
  }
  if (freedom < 1) return result;
  // The fitted weights add to the error, on average by this factor (Lavenberg and Welch, 1981).
  const double loss =
      freedom > 1 ? static_cast<double>(result.groups - 2) / static_cast<double>(freedom - 1) : 1;
  result.standard_error =
      std::sqrt(loss * std::max(fit.residual(), 0.0) / static_cast<double>(freedom) /
                static_cast<double>(result.groups));
  const double width = students_width(options.confidence, freedom) * result.standard_error;
  result.low = result.value - width;
  result.high = result.value + width;
  return result;
}

std::string to_string(const Estimate& estimate) {
  if (estimate.failed > 0)
    return fmt::format("nan: {} of {} paths failed, with NaN or infinity", estimate.failed,
                       estimate.samples);
  if (std::isnan(estimate.standard_error)) {
    return fmt::format("{:.6g}, with no known error: {}", estimate.value,
                       estimate.groups < estimate.samples
                           ? "the paths depend on each other, so simulate several replicas"
                           : "the samples are too few");
  }
  // Enough digits to show the error.
  const double wanted = 3 + std::log10(std::abs(estimate.value) / estimate.standard_error);
  const int digits = wanted > 6 ? static_cast<int>(std::min(wanted, 15.0)) : 6;
  const auto text = [&](double x) { return fmt::format("{:.{}g}", x, digits); };
  return fmt::format(
      "{} +- {:.2g} ({:g}% from {} to {}; {} samples{})", text(estimate.value),
      estimate.standard_error, 100 * estimate.confidence, text(estimate.low), text(estimate.high),
      estimate.samples,
      estimate.groups < estimate.samples ? fmt::format(" in {} groups", estimate.groups) : "");
}

}  // namespace abreast
