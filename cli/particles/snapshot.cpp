#include "snapshot.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "abreast/creation.h"
#include "abreast/distributed.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "forces.h"
#include "hdf5_file.h"
#include "job.h"
#include "support/file.h"

namespace abreast::cli {
namespace {

using particles::State;

/// Both formats have three axes, so a plane gets a z of 0.
Array in_space(const Array& vectors) {
  if (vectors.shape()[1] == 3) return vectors;
  return concat({vectors, zeros({vectors.shape()[0], 1}, vectors.dtype())}, 1);
}

Array coordinates_of(const State& state, const Labels& labels, Slice rows) {
  const Array position = state.position[rows];
  if (labels.origin.empty()) return in_space(position);
  return in_space(astype(position + asarray(labels.origin), position.dtype()));
}

/// Viewers take PartType0 for gas, and PartType1 for particles with no more than a mass.
std::vector<Index> groups_of(const State& state, const Labels& labels) {
  std::vector<Index> groups = labels.groups;
  const bool has_groups = !groups.empty();
  groups.resize(std::max<std::size_t>(groups.size(), 6));
  if (!has_groups) groups[state.density ? 0 : 1] = count_of(state);
  return groups;
}

void write_header(const Hdf5File& file, const State& state, const Problem& problem,
                  const std::vector<Index>& groups) {
  const std::vector<double> counts(groups.begin(), groups.end());
  const std::vector<double> none(groups.size());
  file.set("Header/NumPart_ThisFile", counts, DType::int64);
  file.set("Header/NumPart_Total", counts, DType::int64);
  file.set("Header/NumPart_Total_HighWord", none, DType::int64);
  file.set("Header/MassTable", none, DType::float64);
  file.set("Header/NumFilesPerSnapshot", 1, DType::int32);
  file.set("Header/Dimension", static_cast<double>(dimensions_of(state)), DType::int32);
  file.set("Header/Time", state.time);
  // Viewers expect these even where space does not expand.
  for (const char* name : {"Header/Redshift", "Header/Omega0", "Header/OmegaLambda"})
    file.set(name, 0);
  file.set("Header/HubbleParam", 1);

  // Gadget's box is a cube with a corner at 0, or 0 for none.
  const particles::Box& box = state.box;
  const bool is_cube = !box.empty() && problem.labels.origin.empty() &&
                       std::ranges::count(box, box[0]) == std::ssize(box);
  file.set("Header/BoxSize", is_cube ? box[0] : 0);
  if (!box.empty()) file.set("Abreast/Box", box, DType::float64);
  if (!problem.labels.origin.empty())
    file.set("Abreast/Origin", problem.labels.origin, DType::float64);
  file.set("Abreast/Force", std::string(name_of(problem.interaction)));
  file.set("Abreast/Step", static_cast<double>(state.step), DType::int64);
}

void write_group(const Hdf5File& file, const std::string& group, const State& state,
                 const Problem& problem, Index first, Index count) {
  const Slice rows{first, first + count};
  const Labels& labels = problem.labels;
  const auto write = [&](const char* name, const std::optional<Array>& values) {
    if (values) file.write(group + name, (*values)[rows]);
  };
  file.write(group + "Coordinates", coordinates_of(state, labels, rows));
  if (state.velocity) file.write(group + "Velocities", in_space((*state.velocity)[rows]));
  write("Masses", *state.mass.array());
  write("ParticleIDs", problem.state.id);
  write("Density", state.density);
  write("Wall", problem.state.wall);
  write("Types", labels.type);
  if (!labels.species.empty())
    file.write_words(group + "Species", std::span(labels.species).subspan(first, count));
  if (const auto* fluid = std::get_if<particles::Fluid>(&problem.interaction)) {
    // In Gadget's sense: how far the kernel reaches.
    file.write(group + "SmoothingLength",
               full({count}, 2 * fluid->smoothing_length, state.position.dtype()));
  }
}

std::string xyz_comment(const State& state, const Labels& labels) {
  std::string text;
  if (!state.box.empty()) {
    std::array<double, 9> lattice = {};
    std::array<char, 3> periodic = {'F', 'F', 'F'};
    for (std::size_t axis = 0; axis < state.box.size(); ++axis) {
      if (std::isinf(state.box[axis])) continue;
      lattice[4 * axis] = state.box[axis];
      periodic[axis] = 'T';
    }
    std::vector<double> origin = labels.origin;
    origin.resize(3);
    text = fmt::format(R"(Lattice="{}" Origin="{}" pbc="{}" )", fmt::join(lattice, " "),
                       fmt::join(origin, " "), fmt::join(periodic, " "));
  }
  return text + fmt::format(
                    "Properties=species:S:1:pos:R:3:velo:R:3:masses:R:1:id:I:1{} "
                    "Time={} Step={}",
                    labels.type ? ":type:I:1" : "", state.time, state.step);
}

/// X is the dummy element of the programs that read the format.
std::string species_of(const Labels& labels, Index atom) {
  std::string name = labels.species.empty() ? "" : labels.species[atom];
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '\t'; }, '_');
  return name.empty() ? "X" : name;
}

std::string xyz_lines(const State& state, const Problem& problem, Index first, Index count) {
  const Slice rows{first, first + count};
  const Labels& labels = problem.labels;
  const Array coordinates = coordinates_of(state, labels, rows);
  const Array velocity = state.velocity ? in_space((*state.velocity)[rows]) : 0 * coordinates;
  const auto numbers = distributed::replicate(
                           concat({coordinates, velocity, (*state.mass.array())(rows, newaxis)}, 1))
                           .to_vector<double>();
  const auto integers = [&](const std::optional<Array>& values) {
    return values ? distributed::replicate((*values)[rows]).to_vector<std::int64_t>()
                  : std::vector<std::int64_t>();
  };
  const std::vector<std::int64_t> ids = integers(problem.state.id);
  const std::vector<std::int64_t> types = integers(labels.type);

  // So many digits give each number back.
  const int digits = state.position.dtype() == DType::float32 ? 9 : 17;
  std::string text;
  const auto out = std::back_inserter(text);
  for (Index i = 0; i < count && leads(); ++i) {
    text += species_of(labels, first + i);
    for (const double number : std::span(numbers).subspan(7 * i, 7))
      fmt::format_to(out, " {:.{}g}", number, digits);
    fmt::format_to(out, " {}", ids[i]);
    if (labels.type) fmt::format_to(out, " {}", types[i]);
    text += '\n';
  }
  return text;
}

}  // namespace

void write_gadget(const std::filesystem::path& path, const State& state, const Problem& problem) {
  const std::vector<Index> groups = groups_of(state, problem.labels);
  Hdf5File::create(path, [&](const Hdf5File& file) {
    write_header(file, state, problem, groups);
    Index first = 0;
    for (std::size_t type = 0; type < groups.size(); first += groups[type++]) {
      if (groups[type] > 0)
        write_group(file, fmt::format("PartType{}/", type), state, problem, first, groups[type]);
    }
  });
}

void write_xyz(const std::filesystem::path& path, const State& state, const Problem& problem) {
  constexpr Index batch = 1 << 16;
  const Index count = count_of(state);
  std::optional<detail::OutputFile> file;
  if (leads())
    file.emplace(path).write(fmt::format("{}\n{}\n", count, xyz_comment(state, problem.labels)));
  for (Index first = 0; first < count; first += batch) {
    const std::string lines = xyz_lines(state, problem, first, std::min(batch, count - first));
    if (file) file->write(lines);
  }
  if (file) file->commit(/*durable=*/true);
}

}  // namespace abreast::cli
