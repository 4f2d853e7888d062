#include "report/at_exit.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "report/summary.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

constinit std::atomic<int> reported_threads = 0;

void complain(const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "abreast: %s\n", error.what()));
}

void report_at_exit() try {
  const Report report = summarise(ledger_for_exit()->tally());
  if (settings().explain) fmt::print(stderr, "{}", to_string(report));
  // A forked child would write over its parent's.
  if (!settings().trace.empty() && fork_generation() == 0) save_trace(settings().trace, report);
} catch (const std::exception& error) {
  complain(error);
}

}  // namespace

Ledger* ledger_for_exit() {
  static Ledger* const ledger = []() -> Ledger* {
    if (!settings().explain && settings().trace.empty()) return nullptr;
    static_cast<void>(std::atexit(report_at_exit));
    return new Ledger;
  }();
  return ledger;
}

ReportedThread::ReportedThread() : ledger_(ledger_for_exit()) { ++reported_threads; }

ReportedThread::~ReportedThread() {
  // Other threads' work would spoil a calibration, and be held up by a wait for the devices.
  const bool may_be_the_end = --reported_threads == 0 || gettid() == getpid();
  if (ledger_ == nullptr || !may_be_the_end) return;
  try {
    ledger_->settle();
    ledger_->find_ceilings();
  } catch (const std::exception& error) {
    complain(error);
  }
}

}  // namespace abreast::detail
