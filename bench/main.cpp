// What run.py cannot time from Python, on the CPU. Each result is a line of JSON.
//
// Usage: abreast_bench libraries | bandwidth

#include <exception>
#include <iostream>
#include <string_view>

#include "harness.h"

int main(int argc, char** argv) try {
  const auto scope = abreast::use("cpu");
  if (argc == 2 && std::string_view(argv[1]) == "bandwidth") {
    abreast::bench::measure_bandwidth();
  } else {
    abreast::bench::cpu_library_jobs();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
