#include "bench/plot.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace abreast::cli::bench {
namespace {

constexpr double width = 560;
constexpr double height = 320;
constexpr double left = 84;
constexpr double right = width - 20;
constexpr double top = 12;
constexpr double bottom = height - 42;

/// Spans whole powers of the axis's base.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Trace>& traces, double Mark::* value, double from,
        double to)
      : base_(axis.base), from_(from), to_(to) {
    constexpr double rounding = 1e-9;
    for (const Trace& trace : traces) {
      for (const Mark& mark : trace.marks) {
        first_ = std::min(first_, static_cast<int>(std::floor(power_of(mark.*value) + rounding)));
        last_ = std::max(last_, static_cast<int>(std::ceil(power_of(mark.*value) - rounding)));
      }
    }
    last_ = std::max(last_, first_ + 1);
  }

  double place_of(double value) const {
    return std::lerp(from_, to_, (power_of(value) - first_) / (last_ - first_));
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int power = first_; power <= last_; ++power) values.push_back(std::pow(base_, power));
    return values;
  }

 private:
  double power_of(double value) const { return std::log(value) / std::log(base_); }

  double base_, from_, to_;
  int first_ = std::numeric_limits<int>::max();
  int last_ = std::numeric_limits<int>::min();
};

Markup line(std::string_view style, double x1, double y1, double x2, double y2) {
  return markup(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

Markup text(std::string_view anchor, double x, double y, std::string_view words) {
  return markup(R"(<text text-anchor="{}" x="{:.1f}" y="{:.1f}">{}</text>)", anchor, x, y, words);
}

Markup draw(const Trace& trace, const Scale& across, const Scale& up) {
  Markup corners;
  Markup dots;
  for (const Mark& mark : trace.marks) {
    const double x = across.place_of(mark.x);
    const double y = up.place_of(mark.y);
    corners += markup("{:.1f},{:.1f} ", x, y);
    if (!mark.tip.empty())
      dots += markup(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}</title></circle>)", x, y,
                     mark.tip);
    if (!mark.label.empty()) dots += text("start", x + 5, y + 14, mark.label);
  }
  return markup(R"(<g class="{}">{}{}</g>)", trace.style,
                trace.is_joined ? markup(R"(<polyline points="{}"/>)", corners) : Markup(), dots);
}

}  // namespace

Markup plot(const Axis& x, const Axis& y, const std::vector<Trace>& traces,
            const std::vector<Threshold>& thresholds) {
  const Scale across(x, traces, &Mark::x, left, right);
  const Scale up(y, traces, &Mark::y, bottom, top);
  Markup body = text("middle", (left + right) / 2, height - 6, x.title);
  for (const double tick : across.ticks()) {
    body += line("grid", across.place_of(tick), top, across.place_of(tick), bottom);
    body += text("middle", across.place_of(tick), bottom + 16, x.label(tick));
  }
  for (const double tick : up.ticks()) {
    body += line("grid", left, up.place_of(tick), right, up.place_of(tick));
    body += text("end", left - 6, up.place_of(tick) + 4, y.label(tick));
  }
  for (const auto& [style, at] : thresholds)
    body += line("threshold " + style, across.place_of(at), top, across.place_of(at), bottom);
  for (const Trace& trace : traces) body += draw(trace, across, up);
  return markup(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} against {}">{}</svg>)", width,
                height, y.title, x.title, body);
}

}  // namespace abreast::cli::bench
