#include <fmt/format.h>

#include <cmath>

#include "bench/formats.h"
#include "bench/measure.h"
#include "commands.h"
#include "outputs.h"
#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {

void benchmark(const BenchRequest& request) {
  if (!(request.longest > 0) || !std::isfinite(request.longest)) {
    detail::fail(Error::Kind::value, "--longest must be a positive number of seconds, and is {}",
                 request.longest);
  }
  check_outputs({request.html, request.json.value_or("")});
  const bench::Results results = bench::measure(
      request.devices.empty() ? all_usable_devices() : request.devices, request.longest);
  const bool prints_json = request.json == "";
  fmt::print("{}", prints_json ? bench::as_json(results) : bench::as_text(results));
  if (request.json && !prints_json)
    detail::write_file(*request.json, bench::as_json(results), /*durable=*/true);
  if (!request.html.empty()) {
    detail::write_file(request.html, bench::as_html(results), /*durable=*/true);
  } else if (!request.json) {
    fmt::print("\nFor plots and all times, add --html report.html\n");
  }
}

}  // namespace abreast::cli
