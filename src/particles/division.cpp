#include "particles/division.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "particles/kernels/rows.h"

namespace abreast::detail {
namespace {

/// A cut is then within about 1% of where it should be.
constexpr Index samples_per_member = 4096;
constexpr double tolerated_imbalance = 0.03;
constexpr std::size_t timings_to_judge = 5;

using Point = kernels::Quad<double>;

double spread_along(const std::vector<Point>& points, int axis) {
  std::vector<double> some;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / 256)
    some.push_back(points[i][axis]);
  std::ranges::sort(some);
  return some[some.size() * 9 / 10] - some[some.size() / 10];
}

}  // namespace

std::vector<Point> sample_of(const Worker& worker, Place quads, Index rows, Index count) {
  const Block sample = worker.allocate_for<Point>(count);
  worker.each<kernels::Sample>(count, sample, quads,
                               static_cast<double>(rows) / static_cast<double>(count));
  return worker.download<Point>(sample.start(), count);
}

void Division::measure(const Worker& worker, FunctionRef<void()> work) {
  if (worker.members() == 1 || quotas_.are_fixed) return work();
  std::unique_ptr<Moment> start = worker.device().now();
  work();
  timings_.push_back({std::move(start), worker.device().now()});
  if (timings_.size() > timings_to_judge) timings_.erase(timings_.begin());
}

double Division::typical_seconds() const {
  if (timings_.size() < timings_to_judge) return 0;
  std::vector<double> seconds;
  seconds.reserve(timings_.size());
  for (const auto& [start, end] : timings_) seconds.push_back(end->seconds_since(*start));
  std::ranges::sort(seconds);
  return seconds[(seconds.size() - 1) / 2];
}

bool Division::rebalance(const std::vector<Load>& loads) {
  double total = 0;
  double mean_seconds = 0;
  for (const Load& load : loads) {
    total += static_cast<double>(load.count);
    mean_seconds += load.seconds / static_cast<double>(loads.size());
  }
  const auto is_timed = [](const Load& load) { return load.seconds > 0 || load.count == 0; };
  if (mean_seconds > 0 && std::ranges::all_of(loads, is_timed)) {
    std::vector<double> wishes;
    for (const auto& [count, seconds] : loads) {
      // Particles differ in cost, so a whole correction could overshoot.
      const double correction = count > 0 ? std::pow(mean_seconds / seconds, 0.75) : 1;
      wishes.push_back(std::max(static_cast<double>(count) / total * correction, 1e-3));
    }
    quotas_.follow(std::move(wishes));
  }
  const bool is_fresh = ++migrations_since_cut_ < 8;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    // A cut that is nearly right would only move by the chance of its sample.
    const double allowed = quotas_.parts[i] * (1 + tolerated_imbalance) + (is_fresh ? 0.02 : 0.004);
    if (static_cast<double>(loads[i].count) > allowed * total) return true;
  }
  return cuts_.empty();
}

void Division::cut(const Worker& worker, const Shard& shard) {
  const Index count = std::min(shard.count, samples_per_member);
  std::vector<Point> points = sample_of(worker, shard.position().start(), shard.count, count);
  for (Point& point : points)
    point.w = static_cast<double>(shard.count) / static_cast<double>(count);
  points = worker.gather(points);
  if (points.empty()) points.emplace_back();

  // Another axis moves most particles, so it must be much longer.
  const double gain = cuts_.empty() ? 1 : 1.5;
  const int before = axis_;
  double longest = gain * spread_along(points, before);
  for (int axis = 0; axis < 3; ++axis) {
    const double spread = spread_along(points, axis);
    if (spread > longest) std::tie(axis_, longest) = std::pair(axis, spread);
  }

  for (Point& point : points) point.x = point[axis_];
  std::ranges::sort(points, {}, &Point::x);
  double total = 0;
  for (const Point& point : points) total += point.w;
  cuts_.clear();
  auto next = points.begin();
  for (double owed = 0; std::ssize(cuts_) + 1 < worker.members();) {
    owed += quotas_.parts[cuts_.size()] * total;
    for (; next + 1 < points.end() && owed > next->w / 2; ++next) owed -= next->w;
    cuts_.push_back(next->x);
  }
  timings_.clear();
  migrations_since_cut_ = 0;
}

void Division::migrate(const Worker& worker, Shard& shard) {
  if (worker.members() == 1) return;
  if (rebalance(worker.gather(Load{shard.count, typical_seconds()}))) cut(worker, shard);
  const Block cuts = worker.upload(cuts_);
  const Block owners = worker.allocate_for<kernels::uint32>(shard.count);
  worker.each<kernels::FindOwners>(shard.count, owners,
                                   shard.position() + axis_ * itemsize(worker.dtype()), 4, cuts,
                                   std::ssize(cuts_));
  Dispatch(worker, owners, shard.count).carry(shard);
}

kernels::Bounds Division::around(Index member, double reach) const {
  kernels::Bounds bounds;
  std::swap(bounds.low, bounds.high);
  if (member > 0) bounds.low[axis_] = cuts_[member - 1] - reach;
  if (member < std::ssize(cuts_)) bounds.high[axis_] = cuts_[member] + reach;
  return bounds;
}

}  // namespace abreast::detail
