#include <algorithm>
#include <cmath>
#include <ranges>

#include "particles/force.h"
#include "particles/kernels/rows.h"
#include "particles/tree.h"
#include "support/fail.h"

namespace abreast::detail {
namespace {

using particles::Method;
using Point = kernels::Quad<double>;

/// With less, any error that is left is that of rounding, where forces cancel.
constexpr double least_factor = 1e-3;
constexpr double most_factor = 32;

/// Rounding alone would use up a smaller tolerance.
double least_tolerance(DType dtype) { return dtype == DType::float32 ? 1e-5 : 1e-12; }

/// A body's walk takes as long as so many pairs, with its part of the building.
double pairs_of_walk(double tolerance) { return 4000 * std::pow(1e-3 / tolerance, 0.4); }

/// How much of the tolerated error one node may add, for smooth clouds to end at about half of it.
/// The terms that a node leaves out cancel better the more bodies it has.
double likely_factor(Index count, double tolerance) {
  return std::clamp(4 * std::pow(static_cast<double>(count), 0.3) * std::sqrt(tolerance), 0.1,
                    most_factor);
}

/// Puts all distances below 2^25 and all masses below 2.
kernels::Units units_for(const kernels::Survey<double>::Sum& all, double softening) {
  const auto below = [](double value, int bits) {
    return value > 0 ? std::ldexp(1.0, bits - std::ilogb(value)) : 1;
  };
  return {below(all.bounds.extent() + softening, 23), below(all.heaviest, 0)};
}

/// The exact accelerations of some bodies from all over a tree, by which its error is known.
class Yardstick {
 public:
  Yardstick(Worker& worker, const Law& law, const Side& bodies, Index total, bool measures)
      : count_(std::min(bodies.count, divide_up(samples_for(total) * bodies.count, total))) {
    const std::vector<Point> places = worker.gather(sample(worker, bodies.position, bodies.count));
    const Index size = std::ssize(places);
    const Block given = worker.upload(places);
    const Block own = worker.allocate_quads(size);
    worker.each<kernels::Narrow>(size, own, given);
    const Block sums = apply_to_all(worker, law, {own.start(), {}, size}, bodies, measures);
    const std::vector<Point> parts = worker.gather(sample_of(worker, sums.start(), size, size));
    exact_.resize(size);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      for (int k = 0; k < 4; ++k) exact_[i % size][k] += parts[i][k];
    }
  }

  double typical_acceleration() const { return root_mean_square(exact_); }

  /// The larger of the relative errors of the accelerations and of any potentials.
  double error_of(const Worker& worker, const Block& sums, Index count) const {
    std::vector<Point> errors = worker.gather(sample(worker, sums.start(), count));
    double potentials = 0;
    double their_errors = 0;
    for (const auto& [exact, error] : std::views::zip(exact_, errors)) {
      potentials += exact.w * exact.w;
      their_errors += (error.w - exact.w) * (error.w - exact.w);
      error = separation(exact, error);
    }
    return std::fmax(root_mean_square(errors) / typical_acceleration(),
                     std::sqrt(their_errors / potentials));
  }

 private:
  /// Large runs are for GPUs, which take as long for fewer.
  static Index samples_for(Index total) {
    return total < 1'000'000 ? 256 : kernels::EveryPair<double>::gpu_tile - 32;
  }

  std::vector<Point> sample(const Worker& worker, Place quads, Index rows) const {
    return sample_of(worker, quads, rows, count_);
  }

  /// The few strongest accelerations, which the sample has met by chance, are scaled down to the
  /// next, and their vectors with them.
  double root_mean_square(const std::vector<Point>& vectors) const {
    std::vector<double> squares;
    squares.reserve(exact_.size());
    for (const Point& a : exact_) squares.push_back(dot(a, a));
    std::ranges::sort(squares);
    const double most = squares[squares.size() - 1 - squares.size() / 32];
    double total = 0;
    for (const auto& [a, vector] : std::views::zip(exact_, vectors))
      total += dot(vector, vector) * (dot(a, a) > most ? most / dot(a, a) : 1);
    return std::sqrt(total / static_cast<double>(vectors.size()));
  }

  Index count_;
  std::vector<Point> exact_;
};

class GravityForce final : public Force {
 public:
  GravityForce(Quotas quotas, const particles::Gravity& options, Index total)
      : Force(std::move(quotas)),
        options_(options),
        total_(total),
        strictness_{likely_factor(total, options.tolerance)} {}

  Block evaluate(Worker& worker, const Shard& shard, bool measures) override {
    const auto survey = worker.sum<kernels::Survey>(shard.count, shard.position());
    const kernels::Units units = units_for(worker.over_team(survey), options_.softening);
    const Law law = gravity_law(options_.softening * units.length, worker.dtype());
    Block sums;
    Block order;
    if (options_.method == Method::all_pairs) {
      sums = between_all(worker, shard, law, units, measures);
    } else {
      Tree tree(worker, shard, survey.bounds, units);
      sums = by_tree(worker, tree, law, units, measures);
      order = std::move(tree).take_order();
    }
    Block results = worker.allocate_quads((measures ? 2 : 1) * shard.count);
    worker.each<kernels::FromBodies>(shard.count, results, sums, shard.count, shard.position(),
                                     order, units, options_.constant, options_.softening, measures);
    return results;
  }

 private:
  /// How closely the tree is held to the tolerance. It is checked against exact sums now and then.
  struct Strictness {
    /// The error that a node may add, over the tolerated one.
    double factor = 0;
    double typical_acceleration = 0;  ///< in the user's units, for G = 1
    Index uses = 0;
  };

  Block between_all(Worker& worker, const Shard& shard, const Law& law, const kernels::Units& units,
                    bool measures) {
    const Block own = worker.allocate_quads(shard.count);
    worker.each<kernels::ToBodies>(shard.count, own, shard.position(), nullptr, units);
    return apply_across_team(worker, law, {own.start(), {}, shard.count}, measures, division());
  }

  Block by_tree(Worker& worker, const Tree& tree, const Law& law, const kernels::Units& units,
                bool measures) {
    constexpr Index uses_between_checks = 8;
    // The sample's error is only near that of all, and grows between checks.
    constexpr double most_error = 0.7;
    constexpr double aim = 0.55;
    const double pairs =
        static_cast<double>(tree.bodies().count) * pairs_of_walk(options_.tolerance);
    worker.cost().add_operations(worker.dtype(), pairs * law.operations, /*slowness=*/1.5);
    // Looking at the energy must not change the run.
    Strictness copy = strictness_;
    Strictness& strictness = measures ? copy : strictness_;
    const double to_user = units.length * units.length / units.mass;
    const auto walk = [&] {
      const double error =
          strictness.factor * options_.tolerance * strictness.typical_acceleration / to_user;
      // Bodies that feel little are held to an angle, so that they too are about right.
      const double angle = std::min(0.95 * std::pow(options_.tolerance / 1e-3, 0.1), 0.95);
      return tree.walk(worker, law, error, angle, measures, division());
    };
    if (strictness.uses++ % uses_between_checks != 0) return walk();

    const Yardstick yardstick(worker, law, tree.bodies(), total_, measures);
    strictness.typical_acceleration = yardstick.typical_acceleration() * to_user;
    while (true) {
      Block sums = walk();
      const double error =
          yardstick.error_of(worker, sums, tree.bodies().count) / options_.tolerance;
      if (!std::isfinite(error)) return sums;
      const bool was_strictest = strictness.factor == least_factor;
      strictness.factor = std::clamp(strictness.factor * std::min(std::pow(aim / error, 1.5), 4.0),
                                     least_factor, most_factor);
      if (error <= most_error || was_strictest) return sums;
    }
  }

  particles::Gravity options_;
  Index total_;
  Strictness strictness_;
};

}  // namespace

Recipe recipe_for(const Setting& setting, const particles::Gravity& options) {
  if (setting.is_periodic())
    fail(Error::Kind::value, "{}: gravity needs open space, and was given a periodic box",
         setting.name);
  const bool is_too_strict = options.tolerance < least_tolerance(setting.dtype);
  if (is_too_strict && options.method == Method::tree) {
    fail(Error::Kind::value, "{}: in {} a tree takes a tolerance of {:g} or more, not {:g}",
         setting.name, to_string(setting.dtype), least_tolerance(setting.dtype), options.tolerance);
  }
  const auto count = static_cast<double>(setting.particles);
  const double bytes = 40 + 10 * static_cast<double>(4 * itemsize(setting.dtype));
  constexpr double operations = 30;
  const Demand all_pairs = {setting.particles, setting.dtype, bytes, count * count * operations, 8};
  const Demand tree = {setting.particles, setting.dtype, bytes,
                       count * pairs_of_walk(options.tolerance) * operations, 100};
  const auto has_tree = [=](const Speeds& speeds) {
    if (options.method != Method::automatic) return options.method == Method::tree && count > 0;
    return !is_too_strict && tree.seconds_at(speeds) < all_pairs.seconds_at(speeds);
  };
  return {has_tree(default_cpu().described_speeds()) ? tree : all_pairs,
          [=, total = setting.particles](const Workforce& workforce) {
            particles::Gravity chosen = options;
            chosen.method = has_tree(workforce.leading_speeds()) ? Method::tree : Method::all_pairs;
            return std::make_unique<GravityForce>(workforce.quotas(), chosen, total);
          }};
}

}  // namespace abreast::detail
