#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/markup.h"

namespace abreast::cli::bench {

/// A logarithmic scale, with a tick at each power of `base`.
struct Axis {
  std::string title;
  double base = 10;
  std::function<std::string(double)> label;
};

struct Mark {
  double x = 0;
  double y = 0;
  std::string tip = {};    ///< a mark with none only shapes the line
  std::string label = {};  ///< written beside it
};

struct Trace {
  std::string style;  ///< CSS classes
  std::vector<Mark> marks;
  bool is_joined = true;
};

/// A vertical line.
struct Threshold {
  std::string style;
  double x = 0;
};

/// An SVG element. All values are positive, and there is at least one.
Markup plot(const Axis& x, const Axis& y, const std::vector<Trace>& traces,
            const std::vector<Threshold>& thresholds = {});

}  // namespace abreast::cli::bench
