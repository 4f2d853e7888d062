#include "report/at_exit.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "report/summary.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

void report_at_exit() try {
  const Report report = summarise(ledger_for_exit()->tally());
  if (settings().explain) fmt::print(stderr, "{}", to_string(report));
  // A forked child would write over its parent's.
  if (!settings().trace.empty() && fork_generation() == 0) save_trace(settings().trace, report);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "abreast: %s\n", error.what()));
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

}  // namespace abreast::detail
