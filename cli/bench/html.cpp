#include <algorithm>
#include <cmath>
#include <map>

#include "bench/advice.h"
#include "bench/formats.h"
#include "bench/plot.h"
#include "bench/words.h"
#include "support/units.h"

namespace abreast::cli::bench {
namespace {

using detail::format_seconds;
using Kind = Entrant::Kind;

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --faint: #8884; --soft: #737b85; }
body { font: 14px/1.35 system-ui, sans-serif; max-width: 1200px; margin: 14px auto; padding: 0 20px; }
h1 { font-size: 22px; margin: 0; } h2 { font-size: 18px; margin: 32px 0 4px; }
p, ul { margin: 6px 0; } ul { padding-left: 20px; font-size: 15px; }
.soft, small { color: var(--soft); font-weight: normal; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; margin-top: 8px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 4px 26px 4px 0; border-bottom: 1px solid var(--faint); white-space: nowrap; }
.bar { height: 4px; min-width: 2px; background: var(--colour); }
.c0 { --colour: #2f7ed8; } .c1 { --colour: #e07b00; } .c2 { --colour: #c2459c; }
.c3 { --colour: #9a7b2f; } .c4 { --colour: #18a3b5; } .c5 { --colour: #d9453d; }
.all { --colour: #2c9c5b; }
.key { margin-right: 14px; white-space: nowrap; }
.key::before { content: ""; display: inline-block; width: 20px; margin: 0 5px 4px 0; border-top: 3px solid var(--colour); }
.key.copies::before { border-top-style: dotted; }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 8px 28px; }
figure { margin: 12px 0; min-width: 0; } figcaption { font-weight: bold; }
svg text { font-size: 12px; fill: var(--colour, currentColor); }
.grid { stroke: var(--faint); }
polyline { fill: none; stroke: var(--colour); stroke-width: 2; } circle { fill: var(--colour); }
.threshold { stroke: var(--colour); stroke-width: 7; opacity: .25; }
.copies polyline, .threshold.copies { stroke-dasharray: 3 4; }
)";

std::string style_of(const Entrant& entrant) {
  if (entrant.kind == Kind::together) return "all";
  return fmt::format("c{}{}", entrant.number % 6,
                     entrant.kind == Kind::with_copies ? " copies" : "");
}

Markup key_of(const Entrant& entrant) {
  return markup(R"(<span class="key {}">{}</span> )", style_of(entrant), entrant.label());
}

Markup title_of(const Contest& contest) {
  return markup("{} <small>{}</small>", contest.title, contest.precision);
}

Markup table(const Markup& rows) {
  return markup(R"(<div class="wide"><table>{}</table></div>)", rows);
}

Markup machine(const Results& results) {
  Markup list;
  for (const DeviceInfo& device : results.devices) {
    const std::string about = device.unusable.empty()
                                  ? detail::format_bytes(static_cast<double>(device.memory))
                                  : "cannot be used: " + device.unusable;
    list += markup("<b>{}</b> {}, {}. ", device.name,
                   device.model.empty() ? "emulated" : device.model, about);
  }
  return markup(R"(<p class="soft">{}Abreast {}, {}.</p>)", list, version(), results.date);
}

Markup conclusions_of(const Results& results) {
  Markup items;
  for (const std::string& sentence : conclusions(results)) {
    const std::size_t end = sentence.find(':') + 1;
    items += markup("<li><b>{}</b>{}</li>", sentence.substr(0, end), sentence.substr(end));
  }
  return markup("<ul>{}</ul>", items);
}

Markup rates_of(const Contest& contest, bool has_bars) {
  constexpr double longest_bar = 90;
  double most = 0;
  for (const Curve& curve : contest.curves) most = std::max(most, contest.rate(curve));
  Markup cells;
  for (const Curve& curve : contest.curves) {
    if (curve.entrant.kind == Kind::with_copies) continue;
    cells += markup(R"(<td title="at {}">{})", size_text(contest.extent, curve.points.back().size),
                    rate_text(contest, contest.rate(curve)));
    if (!has_bars) continue;
    cells += markup(R"(<div class="bar {}" style="width:{:.0f}px"></div>)", style_of(curve.entrant),
                    longest_bar * contest.rate(curve) / most);
  }
  return cells;
}

Markup overview(const Results& results) {
  const bool has_choice = results.has(Kind::together);
  Markup rows = markup("<tr><th>Job");
  if (has_choice) rows += markup("<th>Use, if the data stays there<th>If each call copies it");
  for (const Curve& curve : results.contests[0].curves) {
    if (curve.entrant.kind != Kind::with_copies) rows += markup("<th>{}", curve.entrant.label());
  }
  for (const Contest& contest : results.contests) {
    if (contest.is_transfer()) continue;
    rows += markup("\n<tr><th>{}", title_of(contest));
    if (has_choice) {
      rows += markup("<td><b>{}</b><td>{}", choice_text(contest, Kind::device),
                     choice_text(contest, Kind::with_copies));
    }
    rows += rates_of(contest, has_choice);
  }
  return markup(
      R"({}<p class="soft">Each rate is that of the largest size that the device ran, without copies. The factors above compare equal sizes.</p>)",
      table(rows));
}

Markup times_of(const Contest& contest) {
  Markup rows = markup("<tr><th>Size");
  std::map<Index, std::map<const Curve*, std::string>> times;
  for (const Curve& curve : contest.curves) {
    rows += markup("<th>{}", curve.entrant.label());
    for (const Point& point : curve.points)
      times[point.size][&curve] = format_seconds(point.timing.median);
  }
  for (auto& [size, by_curve] : times) {
    rows += markup("\n<tr><td>{}", size_text(contest.extent, size));
    for (const Curve& curve : contest.curves) rows += markup("<td>{}", by_curve[&curve]);
  }
  return markup("<details><summary>Times</summary>{}</details>", table(rows));
}

Markup figure_of(const Contest& contest) {
  std::vector<Trace> traces;
  std::vector<Threshold> thresholds;
  Markup keys;
  Markup wins;
  for (const Curve& curve : contest.curves) {
    const Entrant& entrant = curve.entrant;
    keys += key_of(entrant);
    Trace& trace = traces.emplace_back(style_of(entrant));
    for (const Point& point : curve.points) {
      trace.marks.push_back(
          {static_cast<double>(point.size), contest.rate(point),
           fmt::format("{}, {}: {}, {}", entrant.label(), size_text(contest.extent, point.size),
                       format_seconds(point.timing.median),
                       rate_text(contest, contest.rate(point)))});
    }
    const bool is_rival = entrant.kind == Kind::device || entrant.kind == Kind::with_copies;
    if (!is_rival || contest.find(Kind::host) == nullptr) continue;
    const std::optional<Index> from = wins_from(contest, curve);
    if (from) thresholds.push_back({style_of(entrant), static_cast<double>(*from)});
    wins += from ? markup("{} beats cpu from <b>{}</b>. ", entrant.label(),
                          size_text(contest.extent, *from))
                 : markup("{} does not beat cpu. ", entrant.label());
  }
  constexpr const char* extents[] = {"rows and columns", "elements", "bytes"};
  const Axis sizes = {
      extents[static_cast<int>(contest.extent)], contest.extent == Extent::side ? 2.0 : 4.0,
      [&](double size) { return short_size_text(contest.extent, std::llround(size)); }};
  const Axis rates = {"rate", 10, [&](double rate) { return rate_text(contest, rate); }};
  return markup(
      "\n<figure><figcaption>{} <small>· {}</small></figcaption><p>{}</p>{}<p>{}</p>{}</figure>",
      title_of(contest), contest.formula, keys, plot(sizes, rates, traces, thresholds), wins,
      times_of(contest));
}

/// Adds one device's roof, and its jobs at their largest sizes.
void add_roof(const std::vector<const Contest*>& contests, std::size_t place,
              std::vector<Trace>& traces) {
  const Entrant& entrant = contests[0]->curves[place].entrant;
  Trace jobs = {style_of(entrant), {}, false};
  double bandwidth = 0;
  double peak = 0;
  for (const Contest* contest : contests) {
    const Point& point = contest->curves[place].points.back();
    const double rate = point.operations / point.timing.median;
    jobs.marks.push_back(
        {point.operations / point.bytes, rate,
         fmt::format("{}, {} at {}: {}", entrant.label(), contest->job,
                     size_text(contest->extent, point.size), rate_text(rate, "FLOP/s")),
         contest->job});
    bandwidth = std::max(bandwidth, point.bytes / point.timing.median);
    peak = std::max(peak, rate);
  }
  constexpr double least = 0.1;
  constexpr double most = 1e4;
  traces.push_back(
      {style_of(entrant), {{least, least * bandwidth}, {peak / bandwidth, peak}, {most, peak}}});
  traces.push_back(std::move(jobs));
}

Markup roofline(const Results& results, std::string_view precision) {
  std::vector<const Contest*> contests;
  for (const Contest& contest : results.contests) {
    if (contest.precision == precision) contests.push_back(&contest);
  }
  std::vector<Trace> traces;
  Markup keys;
  for (std::size_t place = 0; place < contests[0]->curves.size(); ++place) {
    const Entrant& entrant = contests[0]->curves[place].entrant;
    if (entrant.kind != Kind::host && entrant.kind != Kind::device) continue;
    keys += key_of(entrant);
    add_roof(contests, place, traces);
  }
  const Axis intensity = {"operations for each byte of the inputs and the result", 10,
                          [](double value) { return fmt::format("{:g}", value); }};
  const Axis rates = {"rate", 10, [](double rate) { return rate_text(rate, "FLOP/s"); }};
  return markup("\n<figure><figcaption>{}</figcaption><p>{}</p>{}</figure>", precision, keys,
                plot(intensity, rates, traces));
}

}  // namespace

std::string as_html(const Results& results) {
  Markup figures;
  for (const Contest& contest : results.contests) figures += figure_of(contest);
  const Markup body = markup(
      R"(<h1>Which device for what</h1>
{}{}{}
<h2>Speed by size</h2>
<p>Higher is faster. Where a device overtakes the CPU, a vertical band marks the first size that it wins.</p>
<div class="figures">{}</div>
<h2>Roofline</h2>
<p>A device's roof is the best bandwidth and the best rate that it reached here at the largest sizes.
A job under the slope waits for memory, and gains from fusing formulas and from float32.
One under the flat part waits for arithmetic.</p>
<div class="figures">{}{}</div>
<h2>Method</h2>
<p>Each time is the median of repeated calls, each waited for, after a warm-up that leaves out compiling.
Sizes grow until a call would take over {:g} s, or its arrays a quarter of a memory.
Three elements of each result were checked against float64 sums on the host.
Devices are compared at the largest size that both ran. K, M and G in sizes are powers of 1024.</p>
<p>Operations are counted as 2n³ for a product, 2n³/3 + 2n² for a solve, and 5N log₂N for an FFT of N points.
Large float32 products on a GPU may use its tensor cores.
These are single calls: in a loop over many small arrays Abreast batches the calls, and a GPU wins at smaller sizes.</p>
)",
      machine(results), conclusions_of(results), overview(results), figures,
      roofline(results, "float32"), roofline(results, "float64"), results.longest);
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Abreast: which device for what</title>
<style>{}</style>
{}</html>
)",
                     style_sheet, body.text());
}

}  // namespace abreast::cli::bench
