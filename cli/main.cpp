#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <string>
#include <system_error>
#include <vector>

#include "abreast/runtime.h"
#include "commands.h"
#include "job.h"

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

/// Of finite numbers. CLI11's own checks let NaN pass.
CLI::Validator number_above(double least, const std::string& description) {
  const auto check = [=](const std::string& text) {
    const double value = std::strtod(text.c_str(), nullptr);
    return value > least && std::isfinite(value) ? ""
                                                 : "must be " + description + ", and is " + text;
  };
  return {check, ""};
}

CLI::App* add_particles(CLI::App& app, abreast::cli::ParticlesRequest& request) {
  CLI::App* command = app.add_subcommand("particles", "Simulate stars, atoms or a fluid");
  const CLI::Validator positive = number_above(0, "a positive number");
  const CLI::Validator not_negative =
      number_above(-std::numeric_limits<double>::denorm_min(), "0 or more");
  const auto one_of = [](const std::vector<std::string>& words) { return CLI::IsMember(words); };
  const auto add = [&](const char* name, auto& value, const char* text) {
    return command->add_option(name, value, text);
  };
  const auto add_list = [&](const char* name, auto& values, const char* text) {
    return add(name, values, text)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
  };

  add("input", request.input, "A file, or plummer:COUNT, fcc:CELLS or dam-break:ACROSS")
      ->required();
  add("-o,--output", request.output, "The folder for snapshots and checkpoints; resumes its run");
  add("-d,--devices", request.devices, "A device list, such as cuda0,cpu");
  add("--force", request.force, "By default the one that suits the input")
      ->check(one_of({"gravity", "lennard-jones", "fluid"}));
  add("--precision", request.precision, "By default that of the input")
      ->check(one_of({"float32", "float64"}));
  command->add_flag("--explain", request.explain, "Show where the time went");

  command->option_defaults()->group("Time");
  add("--dt", request.dt, "The step; for a fluid the longest one")->check(positive);
  add("--steps", request.steps, "The step to end at; by default 100")->check(not_negative);
  add("--until", request.until, "The time to end at")
      ->check(number_above(-std::numeric_limits<double>::infinity(), "a finite number"));
  CLI::Option* every =
      add("--every", request.every, "Steps between snapshots; by default a tenth of the run");
  every->check(positive);
  add("--interval", request.interval, "Time between snapshots")->check(positive)->excludes(every);
  add("--checkpoint-every", request.checkpoint_every, "Steps between further checkpoints")
      ->check(positive);

  command->option_defaults()->group("Files");
  add("--format", request.format, "Of the input; by default its name tells")
      ->check(one_of({"table", "npy", "gadget", "xyz", "lammps"}));
  add_list("--columns", request.columns, "Of a table or .npy file, such as mass,x,y,z,vx,vy,vz");
  add_list("--write", request.write, "The snapshots' formats; by default xyz only for atoms")
      ->check(one_of({"hdf5", "xyz", "png"}))
      ->needs("--output");

  command->option_defaults()->group("Particles");
  add("--mass", request.mass, "Of each, in place of the input's")->check(positive);
  add_list("--box", request.box, "The period of all axes or of each; inf leaves one open");
  add("--dimensions", request.dimensions, "For dam-break and flat inputs")->check(CLI::Range(2, 3));
  add("--seed", request.seed, "For plummer and fcc");

  command->option_defaults()->group("Gravity");
  add("--softening", request.softening, "Plummer's length; by default one that suits the input");
  add("--method", request.method, "By default the faster")
      ->check(one_of({"auto", "all-pairs", "tree"}));
  add("--tolerance", request.tolerance, "The relative error of the tree; by default 0.001");
  add("-G,--constant", request.constant, "Newton's constant; by default 1");

  command->option_defaults()->group("Lennard-Jones");
  add("--cutoff", request.cutoff, "By default 2.5 sigma");
  add("--epsilon", request.epsilon, "By default 1");
  add("--sigma", request.sigma, "By default 1");
  command->add_flag("--shifted", request.shifted, "Make a pair's energy 0 at the cutoff");

  command->option_defaults()->group("Fluid");
  add("--smoothing-length", request.smoothing_length, "About 1.3 times the particles' spacing");
  add("--sound-speed", request.sound_speed, "Ten times the fastest flow");
  add("--rest-density", request.rest_density, "By default 1000");
  add("--viscosity", request.viscosity, "Monaghan's alpha; by default 0.02");
  add("--diffusion", request.diffusion, "Of the density; by default 0.1");
  add_list("--gravity", request.gravity, "Down the last axis, or the acceleration along each");
  command->footer("Example: abreast particles galaxy.csv --dt 0.01 --steps 100 -o run/");
  return command;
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

  cli::ParticlesRequest simulation;
  CLI::App* particles = add_particles(app, simulation);

  bool is_alone = false;
  for (CLI::App* command : {eval, particles}) {
    command->add_flag("--alone", is_alone, "Under mpirun, do not share the work with other ranks")
        ->group("Ranks");
  }
  int status = 0;
  // The list comes first, since the shares of the ranks follow their devices.
  const auto share_out = [&](const std::string& list, const auto& command) {
    std::optional<abreast::DeviceScope> scope;
    if (!list.empty()) scope.emplace(list);
    if (is_alone) return command();
    status = cli::run_as_job(command);
  };

  try {
    app.parse(words_of(argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (devices->parsed()) {
    cli::show_devices(as_json);
  } else if (eval->parsed()) {
    share_out(request.devices, [&] { cli::eval(request); });
  } else if (bench->parsed()) {
    if (json_option->count() > 0) wanted.json = json;
    cli::benchmark(wanted);
  } else if (particles->parsed()) {
    share_out(simulation.devices, [&] { cli::simulate_particles(simulation); });
  } else {
    cli::demonstrate();
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
  return status;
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
