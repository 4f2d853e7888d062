// The forces of a pair law: between all particles, or between neighbours.

#include "particles/force.h"

#include <cmath>
#include <numbers>

#include "support/fail.h"

namespace abreast::detail {
namespace {

/// Lists reach farther than the cutoff by this part of it, and so last for some steps.
constexpr double skin_part = 0.12;

Side own_side(const Shard& shard) {
  return {shard.position().start(), shard.columns[second_column].data.start(), shard.count};
}

class FarForce final : public Force {
 public:
  FarForce(Quotas quotas, Law law) : Force(std::move(quotas)), law_(std::move(law)) {}

  Block evaluate(Worker& worker, const Shard& shard, bool measures) override {
    return apply_across_team(worker, law_, own_side(shard), measures, division());
  }

 private:
  Law law_;
};

class NearForce final : public Force {
 public:
  NearForce(Quotas quotas, Law law, const kernels::Periods& periods, double cutoff, double skin)
      : Force(std::move(quotas)),
        law_(std::move(law)),
        skin_(skin),
        // The margin is for pairs that rounding takes across the cutoff.
        reach_((cutoff + skin) * (1 + 1e-5)),
        halo_(periods, reach_) {}

  Place anchors() const override { return anchors_.start(); }

  void arrange(const Worker& worker, Shard& shard, double strayed) override {
    if (anchors_.start().memory != nullptr && 2 * strayed <= skin_)
      return halo_.fill(worker, shard);
    anchors_ = {};
    neighbours_.clear();
    halo_.wrap(worker, shard);
    division().migrate(worker, shard);
    sort_by_cells(worker, shard, reach_);
    halo_.choose(worker, shard, division());
    neighbours_.find(worker, shard, reach_);
    const Index bytes = skin_ > 0 ? shard.count * worker.quad_bytes() : 0;
    anchors_ = worker.copy_of(shard.position().start(), bytes, bytes);
  }

  Block evaluate(Worker& worker, const Shard& shard, bool measures) override {
    Block results;
    division().measure(worker, [&] {
      results = apply_to_neighbours(worker, law_, own_side(shard), neighbours_, measures);
    });
    return results;
  }

 private:
  Law law_;
  double skin_;
  double reach_;
  Halo halo_;
  Neighbours neighbours_;
  Block anchors_;
};

double likely_neighbours(const Setting& setting, double reach) {
  const bool is_flat = setting.dimensions == 2;
  double part = std::numbers::pi * (is_flat ? 1 : 4.0 / 3);
  for (Index axis = 0; axis < setting.dimensions; ++axis)
    part *= reach / setting.periods.length[axis];
  const double usual = is_flat ? 32 : 128;
  return std::isfinite(part) ? part * static_cast<double>(setting.particles) : usual;
}

}  // namespace

void Force::arrange(const Worker& worker, Shard& shard, double /*strayed*/) {
  // Forces that reach all do not need each particle to be in its slab.
  if (moves_++ % 4 == 0) division_.migrate(worker, shard);
}

void require_room_in_box(const Setting& setting, double distance, std::string_view what) {
  for (const double length : setting.periods.length) {
    if (length > 0 && distance > length / 2) {
      fail(Error::Kind::value,
           "{}: the {} is {:g}, and may be at most half of the box, which is {:g} long",
           setting.name, what, distance, length);
    }
  }
}

Recipe recipe_for(const Setting& setting, const Law& law, double cutoff) {
  const auto count = static_cast<double>(setting.particles);
  const auto quad_bytes = static_cast<double>(4 * itemsize(setting.dtype));
  require_room_in_box(setting, cutoff, "cutoff");
  if (std::isinf(cutoff)) {
    return {{setting.particles, setting.dtype, 10 * quad_bytes,
             count * count * 1.5 * law.operations, 6},
            [=](const Workforce& workforce) {
              return std::make_unique<FarForce>(workforce.quotas(), law);
            }};
  }
  const double skin = setting.moves ? skin_part * cutoff : 0;
  const double neighbours = likely_neighbours(setting, cutoff + skin);
  const double slowness = setting.moves ? 6 : 20;
  return {{setting.particles, setting.dtype, 12 * quad_bytes + 4 * (1.3 * neighbours + 16),
           count * (neighbours + 16) * law.operations * slowness, setting.moves ? 10.0 : 50.0},
          [=, periods = setting.periods](const Workforce& workforce) {
            return std::make_unique<NearForce>(workforce.quotas(), law, periods, cutoff, skin);
          },
          cutoff};
}

}  // namespace abreast::detail
