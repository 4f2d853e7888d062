// Times one job on the default device list, and prints a line of JSON for each result.
//
// Usage: abreast_bench formula SIDE | log SIDE | product SIDE | libraries

#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include "harness.h"

int main(int argc, char** argv) try {
  using namespace abreast::bench;  // NOLINT(google-build-using-namespace)
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "libraries") {
    cpu_library_jobs();
  } else if (words[0] == "product") {
    large_product_job(std::stol(words.at(1)));
  } else {
    formula_job(words[0], std::stol(words.at(1)));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
