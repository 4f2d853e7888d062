#include "report/bound.h"

#include <algorithm>

namespace abreast::detail {
namespace {

/// With the scheduler's part, which on a CPU is most of it.
double cost_of_a_launch(const Device& device) {
  return std::max(device.described_speeds().launch_seconds, 1.5e-6);
}

double per_run(double total, const Effort& effort) {
  return total / static_cast<double>(std::max<std::int64_t>(effort.runs, 1));
}

/// The times that each of a device's ceilings allows.
struct Floors {
  Floors(const Line& line, const Effort& effort) : scale(effort.amount / line.cost.amount()) {
    const Speeds& speeds = effort.device->speeds();
    const Cost& cost = line.cost;
    memory = scale * line.least_bytes / speeds.bandwidth;
    arithmetic = scale * cost.counted_operations /
                 (is_mostly_float64(line, speeds) ? speeds.float64_rate : speeds.float32_rate);
    usual_arithmetic = scale * (cost.float32_operations / speeds.float32_rate +
                                cost.float64_operations / speeds.float64_rate);
  }

  double scale;
  double memory = 0;
  double arithmetic = 0;
  double usual_arithmetic = 0;  ///< for such code, which is not a matrix product
};

Verdict judge_work(const Line& line, const Effort& effort) {
  const double seconds = effort.times.computing;
  if (line.kind == Line::Kind::overflow || seconds <= 0) return {};
  const Floors floors(line, effort);
  const double launch = cost_of_a_launch(*effort.device);
  const Verdict by_memory = {Bound::memory, floors.memory / seconds};
  const bool is_near_memory_ceiling = by_memory.of_ceiling >= 0.4;
  if (line.kind == Line::Kind::foreign) {
    if (per_run(seconds, effort) < 4 * launch) return {Bound::launch};
    return is_near_memory_ceiling ? by_memory : Verdict();
  }
  if (per_run(std::max(floors.memory, floors.usual_arithmetic), effort) < 2 * launch)
    return {Bound::launch};
  const bool may_scatter =
      per_run(floors.scale * line.cost.scattered_elements, effort) >= least_scattered_elements &&
      !line.has_orderly_indices;
  if (may_scatter && !is_near_memory_ceiling && seconds > 2 * floors.usual_arithmetic)
    return {Bound::scattered, by_memory.of_ceiling};
  // The usual time of such arithmetic is only an estimate, so it must explain much to overrule.
  const bool is_by_arithmetic =
      is_near_memory_ceiling
          ? floors.arithmetic > floors.memory ||
                (floors.memory < 0.75 * seconds && floors.usual_arithmetic > 0.75 * seconds)
          : floors.usual_arithmetic > floors.memory;
  if (!is_by_arithmetic) return by_memory;
  return {Bound::arithmetic, floors.arithmetic / seconds};
}

Verdict judge_with(const Effort& effort, const Verdict& of_work, double link_bandwidth) {
  const auto [preparing, moving, computing] = effort.times;
  if (preparing > moving + computing) return {Bound::compiling};
  if (moving <= computing) return of_work;
  return {Bound::transfer, static_cast<double>(effort.bytes_moved) / moving / link_bandwidth};
}

}  // namespace

std::string_view name_of(Bound bound) {
  constexpr std::string_view names[] = {"memory",   "arithmetic", "launch", "scattered",
                                        "transfer", "compiling",  "unknown"};
  return names[static_cast<std::size_t>(bound)];
}

Verdict judge(const Line& line, const Effort& effort) {
  return judge_with(effort, judge_work(line, effort), line.link_of(*effort.device).bandwidth);
}

Verdict judge_computing(const Line& line, const Account& account) {
  return judge_work(line, account.steady.runs > 0 ? account.steady : account);
}

Verdict judge_all(const Line& line, const Account& account) {
  return judge_with(account, judge_computing(line, account),
                    line.link_of(*account.device).bandwidth);
}

double ideal_seconds(const Line& line, const Effort& effort) {
  const Floors floors(line, effort);
  return std::max(floors.memory, floors.arithmetic);
}

bool is_mostly_float64(const Line& line, const Speeds& speeds) {
  return line.cost.float64_operations / speeds.float64_rate >
         line.cost.float32_operations / speeds.float32_rate;
}

bool is_short(const Line& line) {
  const Account& account = line.accounts[0];
  Effort typical = account;
  typical.times.computing = line.typical_seconds * static_cast<double>(account.runs);
  return line.kind != Line::Kind::read &&
         line.typical_seconds < 8 * cost_of_a_launch(*account.device) &&
         judge_work(line, typical).bound == Bound::launch;
}

}  // namespace abreast::detail
