#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <system_error>
#include <vector>

#include "abreast/runtime.h"
#include "commands.h"

namespace {

/// The arguments, last first as CLI11 wants them. A formula such as `-x` would pass for an option,
/// so it gets a space in front.
std::vector<std::string> words_of(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() > 1 && words[0] == "eval" && words[1].starts_with('-') &&
      !words[1].starts_with("--") && words[1] != "-h" && words[1] != "-o" && words[1] != "-d") {
    words[1].insert(0, " ");
  }
  std::ranges::reverse(words);
  return words;
}

int run(int argc, char** argv) {
  namespace cli = abreast::cli;
  CLI::App app(
      "Array programs on all of a machine's CPU cores and GPUs at once.\n"
      "With no arguments, runs a small example and shows how it was shared out.",
      "abreast");
  app.set_version_flag("--version", std::string(abreast::version()));
  app.require_subcommand(0, 1);

  bool as_json = false;
  CLI::App* devices = app.add_subcommand("devices", "List the CPU and the GPUs");
  devices->add_flag("--json", as_json, "Print JSON");

  cli::EvalRequest request;
  CLI::App* eval = app.add_subcommand("eval", "Compute a formula on .npy files");
  eval->add_option("formula", request.formula, "A Python expression")->required();
  eval->add_option("names", request.bindings, "NAME=FILE.npy or NAME=NUMBER");
  eval->add_option("-o,--output", request.output,
                   "The .npy file to write; else the result is printed");
  eval->add_option("-d,--devices", request.devices, "A device list, such as cuda0,cpu");
  eval->add_flag("--explain", request.explain,
                 "Show each step's devices, time and bound, and what would help");
  eval->add_option("--trace", request.trace, "A .json file for the timeline, which Perfetto opens");
  eval->add_flag("--time", request.time, "Time the formula, without reading or writing files");
  eval->footer("Example: abreast eval 'abs(fft2(p*x))**2' x=stack.npy p=pupil.npy -o out.npy");

  cli::BenchRequest wanted;
  std::string json;
  CLI::App* bench = app.add_subcommand("bench", "Measure which device is best for what");
  bench->add_option("--html", wanted.html, "The page to write, with plots")->type_name("FILE");
  const CLI::Option* json_option =
      bench->add_option("--json", json, "Print all times as JSON, or write them to a file")
          ->expected(0, 1)
          ->type_name("[FILE]");
  bench->add_option("-d,--devices", wanted.devices, "A device list; by default all");
  bench->add_option("--longest", wanted.longest, "Sizes grow until a call would take longer")
      ->type_name("SECONDS")
      ->capture_default_str();

  try {
    app.parse(words_of(argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (devices->parsed()) {
    cli::show_devices(as_json);
  } else if (eval->parsed()) {
    cli::eval(request);
  } else if (bench->parsed()) {
    if (json_option->count() > 0) wanted.json = json;
    cli::benchmark(wanted);
  } else {
    cli::demonstrate();
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  // A file size limit then makes a write fail, with a message, instead of killing the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "abreast: %s\n", error.what()));
    return 1;
  }
}
