#include <fmt/format.h>

#include <cmath>

#include "bench/formats.h"
#include "bench/measure.h"
#include "commands.h"
#include "outputs.h"
#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {
namespace {

void save_text(const std::string& path, const std::string& text) {
  detail::OutputFile file(path);
  file.write(text);
  file.commit(/*durable=*/true);
}

}  // namespace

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
  if (request.json && !prints_json) save_text(*request.json, bench::as_json(results));
  if (!request.html.empty()) {
    save_text(request.html, bench::as_html(results));
  } else if (!request.json) {
    fmt::print("\nFor plots and all times, add --html report.html\n");
  }
}

}  // namespace abreast::cli
