#include <nlohmann/json.hpp>

#include "bench/advice.h"
#include "bench/formats.h"

namespace abreast::cli::bench {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const Point& point) {
  const Timing& timing = point.timing;
  return {{"size", point.size},        {"operations", point.operations},   {"bytes", point.bytes},
          {"seconds", timing.median},  {"spread", timing.spread},          {"runs", timing.runs},
          {"devices", timing.devices}, {"bytes_moved", timing.bytes_moved}};
}

Json json_of(const Contest& contest, const Curve& curve) {
  const std::optional<Index> from = wins_from(contest, curve);
  Json json = {{"job", contest.job},
               {"precision", or_null(contest.precision)},
               {"device", curve.entrant.device.empty() ? "all" : curve.entrant.device},
               {"with_copies", curve.entrant.kind == Entrant::Kind::with_copies},
               {"wins_from", from ? Json(*from) : Json()}};
  for (const Point& point : curve.points) json["points"].push_back(json_of(point));
  return json;
}

}  // namespace

std::string as_json(const Results& results) {
  Json json = {{"version", version()}, {"date", results.date}, {"longest", results.longest}};
  for (const DeviceInfo& device : results.devices) {
    json["devices"].push_back({{"name", device.name},
                               {"kind", device.kind},
                               {"model", device.model},
                               {"memory", device.memory},
                               {"unusable", or_null(device.unusable)}});
  }
  json["conclusions"] = conclusions(results);
  for (const Contest& contest : results.contests) {
    for (const Curve& curve : contest.curves) json["curves"].push_back(json_of(contest, curve));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace abreast::cli::bench
