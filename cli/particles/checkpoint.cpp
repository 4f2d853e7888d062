#include "checkpoint.h"

#include <fmt/format.h>

#include <cmath>

#include "digest.h"
#include "hdf5_file.h"

namespace abreast::cli {
namespace {

constexpr int version = 1;

std::string digest_of_all(const Checkpoint& checkpoint) {
  const particles::State& state = checkpoint.state;
  return digest_of({state.position, state.velocity, *state.mass.array(), state.density},
                   fmt::format("{} {:a} {:a}", state.step, state.time, checkpoint.first_energy));
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const std::string& run,
                      const Checkpoint& checkpoint) {
  const particles::State& state = checkpoint.state;
  Hdf5File::create(path, [&](const Hdf5File& file) {
    file.set("Version", version, DType::int32);
    file.set("Run", run);
    file.set("Step", static_cast<double>(state.step), DType::int64);
    file.set("Time", state.time);
    file.set("FirstEnergy", checkpoint.first_energy);
    file.set("Digest", digest_of_all(checkpoint));
    file.write("Position", state.position);
    if (state.velocity) file.write("Velocity", *state.velocity);
    file.write("Mass", *state.mass.array());
    if (state.density) file.write("Density", *state.density);
  });
}

Checkpoint read_checkpoint(const std::filesystem::path& path, const std::string& run,
                           const particles::State& start) {
  const Hdf5File file(path);
  const auto number = [&](const std::string& name) {
    const std::vector<double> values = file.numbers(name);
    if (values.size() != 1) file.refuse("it has no " + name + ", so it is no checkpoint");
    return values[0];
  };
  if (const double found = number("Version"); found != version) {
    file.refuse(fmt::format(
        "it is of version {}, and this abreast reads version {}; use a newer one", found, version));
  }
  if (file.text("Run") != run) file.refuse("it is of a different run");

  Checkpoint checkpoint{start, number("FirstEnergy")};
  particles::State& state = checkpoint.state;
  state.step = std::llround(number("Step"));
  state.time = number("Time");
  state.position = file.read("Position");
  state.velocity = file.read("Velocity");
  state.mass = file.read("Mass");
  if (file.has("Density")) state.density = file.read("Density");
  if (file.text("Digest") != digest_of_all(checkpoint))
    file.refuse("it is damaged; remove it to start the run again");
  return checkpoint;
}

}  // namespace abreast::cli
