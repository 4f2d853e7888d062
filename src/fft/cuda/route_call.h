#pragma once

#include "fft/cuda/route_source.h"

namespace abreast::detail {

/// A launch of the kernel of a route, as far as that needs no GPU.
class RouteCall {
 public:
  /// What the kernel needs of its device.
  struct Resources {
    SmallVector<Address, Transform::most_axes> twiddles;
    Address table = 0;
    Address scratch = 0;
    Address counters = 0;
    Address next_counters = 0;
  };

  /// Empty if there is no such kernel. `members` may be empty, and the others' tasks are pipelines
  /// unless `stages` is one transform.
  static std::optional<RouteCall> of(std::span<const Pipeline::Stage> stages, const Launch& launch,
                                     const Members& members);

  const Transform::Form& form() const { return *route_.form; }
  const Tiling& tiling() const { return tiling_; }
  Index members() const { return members_.size(); }
  Index bytes() const { return planes_ * plane_bytes_; }
  std::string key() const { return key_of(route_, aim_, variant_); }
  std::string source() const { return source_of(route_, tiling_, variant_); }

  /// Lets the passes follow each other as closely as they can with so many blocks running at once.
  void space_passes(int multiprocessors);
  Index blocks() const;
  Index scratch_bytes() const {
    return tiles_.size() > 1 ? ring_ * planes_of_group_ * plane_bytes_ : 0;
  }

  /// The operands of each member.
  Words table() const;
  Words words(const Resources& resources) const;

  RouteCall(Route route, const Launch& launch, const Members& members);

 private:
  void append_operands(Words& words, Index member) const;
  void choose_variant();

  Route route_;
  const Launch& launch_;
  const Members& members_;
  SmallVector<Argument, 8> arguments_;  // by slot
  IndexSpace batch_;
  Range own_planes_;  // of each member
  Index planes_;
  Index plane_bytes_;
  Tiling::Aim aim_ = Tiling::Aim::bandwidth;
  Tiling tiling_;
  RouteVariant variant_;

  Index planes_of_group_ = 0;
  Index lag_ = 0;
  Index ring_ = 1;
  SmallVector<Index, 6> tiles_;  // of a group, by pass
};

}  // namespace abreast::detail
