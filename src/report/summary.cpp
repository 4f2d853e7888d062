#include "report/summary.h"

#include <algorithm>
#include <span>

#include "report/bound.h"
#include "report/findings.h"
#include "report/timeline.h"

namespace abreast::detail {
namespace {

constexpr std::int64_t most_listed_steps = 256;

/// A short step is quicker when it is not timed, so estimates can add up to more than there was.
void fit_estimates(Tally& tally) {
  for (const DeviceTally& own : tally.devices) {
    std::vector<Account*> accounts;
    double total = 0;
    double estimated = 0;
    for (Line& line : tally.lines) {
      for (Account& account : line.accounts) {
        if (account.device != own.device) continue;
        accounts.push_back(&account);
        total += account.times.total();
        estimated += account.estimated.total();
      }
    }
    if (total <= tally.seconds || estimated == 0) continue;
    const double excess = std::min((total - tally.seconds) / estimated, 0.9);
    for (Account* account : accounts) {
      const Times cut = {0, -excess * account->estimated.moving,
                         -excess * account->estimated.computing};
      account->times += cut;
      account->estimated += cut;
    }
  }
}

void estimate_entries(Tally& tally) {
  const auto mean = [](double sum, std::int64_t count) {
    return count > 0 ? sum / static_cast<double>(count) : 0;
  };
  for (Entry& entry : tally.entries) {
    if (entry.is_timed) continue;
    const Account& account =
        *std::ranges::find(tally.lines[entry.line].accounts, entry.device, &Account::device);
    entry.times.computing = mean(account.estimated.computing, account.untimed_runs);
    if (entry.bytes_moved > 0)
      entry.times.moving = mean(account.estimated.moving, account.untimed_moves);
  }
}

ShareRecord record_of(const Effort& effort) {
  return {effort.device->name(), effort.rows / std::max<std::int64_t>(effort.runs, 1),
          effort.times.total(), effort.bytes_moved};
}

StepRecord record_of(const Line& line, const Effort& slowest, const Verdict& verdict) {
  return {.name = line.name,
          .seconds = slowest.times.total(),
          .devices = {},
          .bound = std::string(name_of(verdict.bound)),
          .of_ceiling = verdict.of_ceiling};
}

StepRecord record_of_all_runs(const Line& line) {
  StepRecord step = record_of(line, line.slowest(), judge_all(line, line.slowest()));
  step.runs = line.runs;
  step.timed_runs = line.timed_runs;
  for (const Account& account : line.accounts) {
    if (account.runs > 0 || account.rows > 0) step.devices.push_back(record_of(account));
  }
  return step;
}

/// A long step comes in several pieces for each device.
StepRecord record_of_one_run(const Line& line, std::span<const Entry> entries) {
  std::vector<Effort> efforts;
  for (const Entry& entry : entries) {
    const auto same = std::ranges::find(efforts, entry.device, &Effort::device);
    (same != efforts.end() ? *same : efforts.emplace_back(entry.device)) += entry;
  }
  const Effort& slowest =
      *std::ranges::max_element(efforts, {}, [](const Effort& own) { return own.times.total(); });
  StepRecord step = record_of(line, slowest, judge(line, slowest));
  step.timed_runs = std::ranges::any_of(entries, &Entry::is_timed) ? 1 : 0;
  for (const Effort& effort : efforts) step.devices.push_back(record_of(effort));
  return step;
}

std::vector<StepRecord> steps_of(const Tally& tally) {
  std::int64_t runs = 0;
  for (const Line& line : tally.lines) runs += line.runs;
  std::vector<StepRecord> steps;
  if (runs > most_listed_steps || tally.entries.size() == most_entries) {
    for (const Line& line : tally.lines) steps.push_back(record_of_all_runs(line));
    std::erase_if(steps, [](const StepRecord& step) { return step.devices.empty(); });
    return steps;
  }
  for (auto first = tally.entries.begin(); first != tally.entries.end();) {
    const auto end = std::ranges::find_if(first + 1, tally.entries.end(), &Entry::starts_step);
    steps.push_back(record_of_one_run(tally.lines[first->line], {first, end}));
    first = end;
  }
  return steps;
}

}  // namespace

Report summarise(Tally tally) {
  fit_estimates(tally);
  estimate_entries(tally);
  Report report = {.seconds = tally.seconds,
                   .host_seconds = tally.host_seconds,
                   .copy_seconds = tally.copy_seconds,
                   .steps = steps_of(tally),
                   .findings = findings_of(tally),
                   .timeline = timeline_of(tally)};
  for (const Line& line : tally.lines) {
    report.compiles += line.compiles;
    for (const Account& account : line.accounts) {
      report.launches += line.kind == Line::Kind::read ? 0 : account.runs;
      report.bytes_moved += account.bytes_moved;
    }
  }
  return report;
}

}  // namespace abreast::detail
