// The Trace Event Format, whose times are microseconds.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "abreast/explain.h"
#include "support/file.h"

namespace abreast {
namespace {

using Json = nlohmann::json;

/// Viewers drop slices that overlap on one track, as those of two threads on one device may.
struct Track {
  std::string device;
  std::int64_t end = 0;
};

std::int64_t nanoseconds(double seconds) { return std::llround(seconds * 1e9); }
double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

Json event(const std::string& name, const char* phase, std::ptrdiff_t track, Json arguments) {
  return {{"name", name},
          {"ph", phase},
          {"pid", 1},
          {"tid", track + 1},
          {"args", std::move(arguments)}};
}

}  // namespace

void save_trace(const std::filesystem::path& path, const Report& report) {
  // A GPU's clock gives about half a microsecond.
  constexpr std::int64_t slack = 1000;
  Json events = Json::array({event("process_name", "M", 0, {{"name", "Abreast"}})});
  std::vector<Track> tracks;
  for (const Activity& activity : report.timeline) {
    auto track = std::ranges::find_if(tracks, [&](const Track& own) {
      return own.device == activity.device && own.end <= nanoseconds(activity.start) + slack;
    });
    if (track == tracks.end()) {
      events.push_back(event("thread_name", "M", std::ssize(tracks), {{"name", activity.device}}));
      track = tracks.insert(track, {activity.device});
    }
    const std::int64_t start = std::max(nanoseconds(activity.start), track->end + 1);
    track->end = std::max(nanoseconds(activity.start + activity.seconds), start + 1);
    const std::string name =
        activity.kind == "compute" ? activity.step : activity.kind + ": " + activity.step;
    Json& slice =
        events.emplace_back(event(name, "X", track - tracks.begin(),
                                  {{"rows", activity.rows}, {"estimated", activity.is_estimated}}));
    slice.update({{"cat", activity.kind},
                  {"ts", microseconds(start)},
                  {"dur", microseconds(track->end - start)}});
  }
  for (const Finding& finding : report.findings)
    events.emplace_back(event(finding.kind, "i", 0, {{"text", finding.text}}))
        .update({{"ts", 0}, {"s", "p"}});

  const Json trace = {{"traceEvents", std::move(events)}};
  detail::write_file(path, trace.dump(-1, ' ', false, Json::error_handler_t::replace),
                     /*durable=*/false);
}

}  // namespace abreast
