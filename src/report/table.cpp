#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "abreast/explain.h"
#include "support/units.h"

namespace abreast {
namespace {

using detail::format_seconds;

struct Line {
  StepRecord total;
  int count = 0;
};

std::string format_bytes(std::int64_t bytes) {
  return detail::format_bytes(static_cast<double>(bytes));
}

std::vector<Line> add_up_repeats(const std::vector<StepRecord>& steps) {
  std::vector<Line> lines;
  std::map<std::string, std::size_t> line_of;
  for (const StepRecord& step : steps) {
    std::string key = step.name;
    for (const ShareRecord& share : step.devices)
      key += fmt::format("|{} {}", share.name, share.rows);
    const auto [entry, is_new] = line_of.try_emplace(key, lines.size());
    if (is_new) {
      lines.push_back({step, 1});
      continue;
    }
    Line& line = lines[entry->second];
    ++line.count;
    line.total.seconds += step.seconds;
    for (std::size_t i = 0; i < step.devices.size(); ++i) {
      line.total.devices[i].seconds += step.devices[i].seconds;
      line.total.devices[i].bytes_moved += step.devices[i].bytes_moved;
    }
  }
  return lines;
}

}  // namespace

std::string to_string(const Report& report) {
  const std::vector<Line> lines = add_up_repeats(report.steps);
  std::size_t name_width = 4;
  std::size_t device_width = 6;
  for (const Line& line : lines) {
    name_width = std::max(name_width, line.total.name.size());
    for (const ShareRecord& share : line.total.devices) {
      device_width = std::max(device_width, share.name.size());
    }
  }
  std::string text;
  const auto add_row = [&](std::string_view name, std::string_view count, std::string_view total,
                           std::string_view device, std::string_view rows, std::string_view time,
                           std::string_view moved) {
    text += fmt::format("{:<{}}  {:>5}  {:>10}  {:<{}}  {:>10}  {:>10}  {:>10}\n", name, name_width,
                        count, total, device, device_width, rows, time, moved);
  };
  add_row("step", "runs", "time", "device", "rows", "its time", "moved");
  for (const auto& [step, count] : lines) {
    for (const ShareRecord& share : step.devices) {
      const bool first = &share == step.devices.data();
      add_row(first ? step.name : "", first ? std::to_string(count) : "",
              first ? format_seconds(step.seconds) : "", share.name,
              share.rows > 0 ? std::to_string(share.rows) : "-", format_seconds(share.seconds),
              format_bytes(share.bytes_moved));
    }
  }
  if (report.steps_left_out > 0) text += fmt::format("and {} more steps\n", report.steps_left_out);
  return text + fmt::format("launches: {}, kernels compiled: {}, moved: {}\n", report.launches,
                            report.compiles, format_bytes(report.bytes_moved));
}

}  // namespace abreast
