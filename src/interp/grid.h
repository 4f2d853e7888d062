#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abreast/interpolator.h"
#include "interp/spline.h"

namespace abreast::detail {

/// For errors.
inline constexpr std::string_view interpolator_name = "Interpolator";

/// All that is known of an interpolator but its values.
class KnotGrid {
 public:
  KnotGrid(const std::vector<Array>& axes, const Array& values, Interpolator::Method method,
           Interpolator::Outside outside);

  /// `what` is a plural: the knots, values or points.
  static void require_real(const Array& x, std::string_view what);

  int dims() const { return static_cast<int>(axes_.size()); }
  DType dtype() const { return dtype_; }
  int taps() const { return taps_; }
  const Shape& value_shape() const { return value_shape_; }
  /// Values at each point.
  Index width() const { return width_; }
  bool refuses_strays() const { return outside_ == Interpolator::Outside::error; }

  /// The array that kernels/interpolation.h reads.
  Array table_of(const Array& values) const;

  /// `point` names it.
  Error stray_error(const std::string& point, int axis,
                    std::optional<double> coordinate = {}) const;
  /// Throws for the first of some row-major points that is off the grid, if any is.
  template <class Coordinate>
  void refuse_strays(const Coordinate* points, Index count) const;

 private:
  struct Axis {
    std::vector<double> knots;  ///< ascending, and rounded to the dtype
    bool descends = false;
    std::optional<SplineBasis> basis;
  };

  Axis checked_axis(const Array& given, std::size_t number) const;
  template <class T>
  Array make_header() const;
  Array spline_coefficients(const Array& values) const;

  DType dtype_;
  int taps_;
  Interpolator::Outside outside_;
  std::vector<Axis> axes_;
  Shape shape_;  ///< of the values
  Shape value_shape_;
  Index width_ = 1;
  Array header_;
};

}  // namespace abreast::detail
