// What run.py cannot time from Python. Each result is a line of JSON.
//
// Usage: abreast_bench libraries | bandwidth | streaming | job JSON

#include <exception>
#include <iostream>
#include <string_view>

#include "harness.h"

int main(int argc, char** argv) try {
  const std::string_view job = argc >= 2 ? argv[1] : "";
  if (job == "job" && argc == 3) {
    abreast::bench::plain_job(argv[2]);
    return 0;
  }
  const auto scope = abreast::use("cpu");
  if (job == "bandwidth") {
    abreast::bench::measure_bandwidth();
  } else if (job == "streaming") {
    abreast::bench::measure_streaming();
  } else {
    abreast::bench::cpu_library_jobs();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
