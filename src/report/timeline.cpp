#include "report/timeline.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace abreast::detail {
namespace {

struct Spell {
  const Entry* entry;
  double start;
  double end;
};

/// A launch that was not timed follows the one before, and ends in time for the next that was.
std::vector<Spell> spells_on(const DeviceTally& device, const Tally& tally) {
  std::vector<Spell> spells;
  for (const Entry& entry : tally.entries) {
    if (entry.device != device.device) continue;
    const double seconds = entry.times.total();
    const double launched =
        entry.noted_at - (entry.device->kind() == DeviceKind::cpu ? seconds : 0);
    const double start = entry.is_timed
                             ? entry.start + device.clock_offset
                             : std::max(launched, spells.empty() ? 0 : spells.back().end);
    spells.push_back({&entry, start, start + seconds});
  }
  double next = std::numeric_limits<double>::infinity();
  for (auto& [entry, start, end] : std::views::reverse(spells)) {
    if (!entry->is_timed && end > next) {
      start -= end - next;
      end = next;
    }
    next = start;
  }
  return spells;
}

}  // namespace

std::vector<Activity> timeline_of(const Tally& tally) {
  std::vector<Activity> timeline;
  for (const DeviceTally& device : tally.devices) {
    for (const Spell& spell : spells_on(device, tally)) {
      const Entry& entry = *spell.entry;
      const std::pair<const char*, double> phases[] = {
          {"transfer", entry.times.moving - entry.delivering},
          {"compile", entry.times.preparing},
          {"compute", entry.times.computing},
          {"transfer", entry.delivering}};
      double start = std::max(spell.start, 0.0);
      for (const auto& [kind, seconds] : phases) {
        if (seconds <= 0) continue;
        timeline.push_back({tally.lines[entry.line].name, device.device->name(), kind, start,
                            seconds, entry.rows, !entry.is_timed});
        start += seconds;
      }
    }
  }
  std::ranges::sort(timeline, {}, &Activity::start);
  return timeline;
}

}  // namespace abreast::detail
