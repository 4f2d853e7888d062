#pragma once

#include <functional>
#include <memory>

#include "particles/halo.h"
#include "particles/law.h"

namespace abreast::detail {

/// The columns of a shard that forces act on, after its first two.
enum ForceColumn : std::uint8_t {
  second_column = 2,  ///< the second quads of a law that has them
  velocity_column,    ///< with a fluid's density
  force_columns,
};

/// How one member finds the forces on its particles.
class Force {
 public:
  explicit Force(Quotas quotas) : division_(std::move(quotas)) {}
  virtual ~Force() = default;

  /// The places from which `arrange` wants to know how far the particles have strayed, or null.
  virtual Place anchors() const { return {}; }
  /// Follows each move of the particles, and may reorder them or hand them to other members. Takes
  /// the farthest that any member's has strayed.
  virtual void arrange(const Worker& worker, Shard& shard, double strayed);
  /// A plane of results, or if it `measures` two: see `Outcomes`.
  virtual Block evaluate(Worker& worker, const Shard& shard, bool measures) = 0;

 protected:
  Division& division() { return division_; }

 private:
  Division division_;
  Index moves_ = 0;
};

/// A kind of force, for some particles.
struct Recipe {
  Demand demand;
  std::function<std::unique_ptr<Force>(const Workforce&)> make;
  /// A step that takes a particle farther has blown up.
  double longest_leap = std::numeric_limits<double>::infinity();
};

struct Setting {
  std::string_view name;  ///< of the call, for errors
  Index particles = 0;
  Index dimensions = 3;
  DType dtype = DType::float64;
  kernels::Periods periods = {};
  bool moves = false;  ///< whether the forces will be wanted again

  bool is_periodic() const { return std::ranges::max(periods.length) > 0; }
};

/// Throws if a particle could meet two images of another within that distance.
void require_room_in_box(const Setting& setting, double distance, std::string_view what);

Recipe recipe_for(const Setting& setting, const particles::Gravity& options);
/// The cutoff may be infinite.
Recipe recipe_for(const Setting& setting, const Law& law, double cutoff);

}  // namespace abreast::detail
