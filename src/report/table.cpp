// A report as text.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <sstream>
#include <vector>

#include "abreast/explain.h"
#include "support/units.h"

namespace abreast {
namespace {

using detail::format_seconds;

constexpr std::size_t most_steps_shown = 24;
constexpr std::size_t width_of_findings = 100;

std::string format_bytes(std::int64_t bytes) {
  return detail::format_bytes(static_cast<double>(bytes));
}

void add_to(StepRecord& total, const StepRecord& step) {
  const double seconds = total.seconds + step.seconds;
  if (seconds > 0)
    total.of_ceiling += (step.of_ceiling - total.of_ceiling) * step.seconds / seconds;
  total.seconds = seconds;
  total.runs += step.runs;
  for (std::size_t i = 0; i < step.devices.size(); ++i) {
    total.devices[i].rows = step.devices[i].rows;  // shares settle as a loop goes on
    total.devices[i].seconds += step.devices[i].seconds;
    total.devices[i].bytes_moved += step.devices[i].bytes_moved;
  }
}

std::vector<StepRecord> add_up_repeats(const std::vector<StepRecord>& steps) {
  std::vector<StepRecord> totals;
  std::map<std::string, std::size_t> place_of;
  for (const StepRecord& step : steps) {
    std::string key = step.name + "|" + step.bound;
    std::int64_t rows = 0;
    for (const ShareRecord& share : step.devices) {
      key += "|" + share.name;
      rows += share.rows;
    }
    key += fmt::format("|{}", rows);
    const auto [place, is_new] = place_of.try_emplace(key, totals.size());
    if (is_new) {
      totals.push_back(step);
    } else {
      add_to(totals[place->second], step);
    }
  }
  return totals;
}

/// Leaves the longest in their order, and returns a line about the others.
std::string drop_shortest(std::vector<StepRecord>& steps) {
  StepRecord rest = {.name = {}, .devices = {}, .runs = 0};
  while (steps.size() > most_steps_shown) {
    const auto shortest = std::ranges::min_element(steps, {}, &StepRecord::seconds);
    rest.runs += shortest->runs;
    rest.seconds += shortest->seconds;
    steps.erase(shortest);
  }
  return rest.runs > 0 ? fmt::format("and {} runs of shorter steps, {} in all\n", rest.runs,
                                     format_seconds(rest.seconds))
                       : "";
}

std::string bound_of(const StepRecord& step) {
  return step.of_ceiling > 0 ? fmt::format("{}, {:.0f}%", step.bound, 100 * step.of_ceiling)
                             : step.bound;
}

std::string table_of(const std::vector<StepRecord>& steps) {
  std::size_t name_width = 4;
  std::size_t device_width = 6;
  for (const StepRecord& step : steps) {
    name_width = std::max(name_width, step.name.size());
    for (const ShareRecord& share : step.devices)
      device_width = std::max(device_width, share.name.size());
  }
  std::string text;
  const auto add_row = [&](std::string_view name, std::string_view count, std::string_view total,
                           std::string_view device, std::string_view rows, std::string_view time,
                           std::string_view moved, std::string_view bound) {
    text += fmt::format("{:<{}}  {:>7}  {:>9}  {:<{}}  {:>9}  {:>9}  {:>10}{}{}\n", name,
                        name_width, count, total, device, device_width, rows, time, moved,
                        bound.empty() ? "" : "  ", bound);
  };
  add_row("step", "runs", "time", "device", "rows", "its time", "moved", "bound, of ceiling");
  for (const StepRecord& step : steps) {
    for (const ShareRecord& share : step.devices) {
      const bool first = &share == step.devices.data();
      add_row(first ? step.name : "", first ? std::to_string(step.runs) : "",
              first ? format_seconds(step.seconds) : "", share.name,
              share.rows > 0 ? std::to_string(share.rows) : "-", format_seconds(share.seconds),
              format_bytes(share.bytes_moved), first ? bound_of(step) : "");
    }
  }
  return text;
}

std::string paragraph_of(const Finding& finding) {
  std::string text = finding.kind + ":";
  std::size_t line_start = 0;
  std::istringstream words(finding.text);
  for (std::string word; words >> word; text += " " + word) {
    if (text.size() - line_start + word.size() < width_of_findings) continue;
    line_start = text.size() + 1;
    text += "\n ";
  }
  return "\n" + text + "\n";
}

}  // namespace

std::string to_string(const Report& report) {
  std::vector<StepRecord> steps = add_up_repeats(report.steps);
  const std::string rest = drop_shortest(steps);
  std::string text = table_of(steps) + rest;
  text += fmt::format("launches: {}, kernels compiled: {}, moved: {}\n", report.launches,
                      report.compiles, format_bytes(report.bytes_moved));
  text += fmt::format("in all: {}, in the program's own code: {}", format_seconds(report.seconds),
                      format_seconds(report.host_seconds));
  if (report.copy_seconds > 0)
    text += fmt::format(", importing and exporting: {}", format_seconds(report.copy_seconds));
  text += "\n";
  for (const Finding& finding : report.findings) text += paragraph_of(finding);
  return text;
}

}  // namespace abreast
