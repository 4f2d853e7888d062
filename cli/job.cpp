#include "job.h"

#include <fmt/format.h>

#include <cstdio>

#include "abreast/distributed.h"
#include "devices/ranks.h"
#include "support/launcher.h"

namespace abreast::cli {

int run_as_job(detail::FunctionRef<void()> command) {
  if (detail::launcher().size == 1) {
    command();
    return 0;
  }
  distributed::Join join;
  const bool speaks = leads();
  if (!speaks && std::freopen("/dev/null", "w", stdout) == nullptr) return 1;
  try {
    command();
    join.leave();
    return 0;
  } catch (const std::exception& error) {
    if (speaks) fmt::print(stderr, "abreast: {}\n", error.what());
    join.leave(error.what());
    return 1;
  }
}

bool leads() {
  const std::shared_ptr<detail::Ranks>& ranks = detail::Ranks::of_this_thread();
  return !ranks || ranks->rank() == 0;
}

}  // namespace abreast::cli
