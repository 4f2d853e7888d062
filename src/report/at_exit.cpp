#include "report/at_exit.h"

#include <cstdio>
#include <cstdlib>

#include "support/settings.h"

namespace abreast::detail {

Journal* journal_for_exit() {
  static Journal* const journal = []() -> Journal* {
    if (!settings().explain) return nullptr;
    static_cast<void>(std::atexit([] {
      static_cast<void>(std::fputs(to_string(journal_for_exit()->report()).c_str(), stderr));
    }));
    return new Journal;
  }();
  return journal;
}

}  // namespace abreast::detail
