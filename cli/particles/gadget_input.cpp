// HDF5 snapshots in Gadget's layout, which AREPO, GIZMO and SWIFT share.
#include <algorithm>
#include <map>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/joining.h"
#include "hdf5_file.h"
#include "input.h"
#include "support/fail.h"

namespace abreast::cli {
namespace {

namespace fs = std::filesystem;

/// Gadget has 6 unless it is built for more.
constexpr std::size_t most_types = 64;

/// The particles of one type in one file.
struct Piece {
  Index count = 0;
  std::map<std::string, Array> arrays;  ///< by Gadget's names
  std::vector<std::string> species;
};

double first_or(const std::vector<double>& values, double otherwise) {
  return values.empty() ? otherwise : values[0];
}

/// By the first of `names` that the group has.
void read_quantity(const Hdf5File& file, const std::string& group,
                   std::initializer_list<const char*> names, const Shape& shape, Piece& piece) {
  for (const char* name : names) {
    if (!file.has(group + name)) continue;
    const Array values = file.read(group + name);
    if (values.shape() != shape) {
      file.refuse(fmt::format("{}{} has the shape {}, and needs {}", group, name,
                              to_string(values.shape()), to_string(shape)));
    }
    piece.arrays[*names.begin()] = values;
    return;
  }
}

Piece read_piece(const Hdf5File& file, std::size_t type) {
  const std::string group = fmt::format("PartType{}/", type);
  const std::vector<double> counts = file.numbers("Header/NumPart_ThisFile");
  const std::vector<double> masses = file.numbers("Header/MassTable");
  Piece piece;
  if (!file.has(group + "Coordinates") && !(type < counts.size() && counts[type] != 0))
    return piece;

  const Array position = file.read(group + "Coordinates");
  if (position.ndim() != 2 || position.shape()[1] != 3) {
    file.refuse(fmt::format("{}Coordinates has the shape {}, and needs 3 columns", group,
                            to_string(position.shape())));
  }
  piece.count = position.shape()[0];
  piece.arrays["Coordinates"] = position;
  if (type < counts.size() && counts[type] != static_cast<double>(piece.count)) {
    file.refuse(fmt::format("its header claims {} particles of type {}, and it holds {}",
                            counts[type], type, piece.count));
  }
  read_quantity(file, group, {"Velocities", "Velocity"}, position.shape(), piece);
  read_quantity(file, group, {"Density", "Densities"}, {piece.count}, piece);
  for (const char* name : {"ParticleIDs", "Types", "Wall"})
    read_quantity(file, group, {name}, {piece.count}, piece);
  if (type < masses.size() && masses[type] != 0) {
    piece.arrays["Masses"] = full({piece.count}, masses[type]);
  } else {
    read_quantity(file, group, {"Masses", "Mass"}, {piece.count}, piece);
  }
  if (file.has(group + "Species")) {
    piece.species = file.read_words(group + "Species");
    if (std::ssize(piece.species) != piece.count) file.refuse(group + "Species has a wrong length");
  }
  return piece;
}

/// In the order of their types. The files of one snapshot are NAME.0.hdf5, NAME.1.hdf5 and so on.
std::vector<Piece> read_pieces(const Hdf5File& named, const fs::path& path, Labels& labels) {
  const double files = first_or(named.numbers("Header/NumFilesPerSnapshot"), 1);
  if (files > 1 && !path.stem().has_extension())
    named.refuse(fmt::format("it is one of {} files, but is not named like NAME.0.hdf5", files));
  std::multimap<std::size_t, Piece> by_type;
  for (int number = 0; number == 0 || number < files; ++number) {
    const std::string name =
        fmt::format("{}.{}{}", path.stem().stem().string(), number, path.extension().string());
    const Hdf5File file(files > 1 ? path.parent_path() / name : path);
    for (std::size_t type = 0; type < most_types; ++type) {
      if (Piece piece = read_piece(file, type); piece.count > 0)
        by_type.emplace(type, std::move(piece));
    }
  }
  if (by_type.empty()) named.refuse("it has no PartType0/Coordinates, nor those of another type");
  std::vector<Piece> pieces;
  for (auto& [type, piece] : by_type) {
    labels.groups.resize(type + 1);
    labels.groups[type] += piece.count;
    labels.species.append_range(piece.species);
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

enum class Gaps : std::uint8_t { refused, zero, drop_all };

/// One quantity of all pieces, if any has it.
std::optional<Array> join(const Hdf5File& file, const std::vector<Piece>& pieces,
                          const std::string& name, Gaps gaps) {
  const auto has_it = [&](const Piece& piece) { return piece.arrays.contains(name); };
  const auto example = std::ranges::find_if(pieces, has_it);
  if (example == pieces.end()) return std::nullopt;
  std::vector<Array> parts;
  for (const Piece& piece : pieces) {
    if (has_it(piece)) {
      parts.push_back(piece.arrays.at(name));
      continue;
    }
    if (gaps == Gaps::refused) file.refuse(fmt::format("only some of its types have {}", name));
    if (gaps == Gaps::drop_all) return std::nullopt;
    Shape shape = example->arrays.at(name).shape();
    shape[0] = piece.count;
    parts.push_back(zeros(shape, example->arrays.at(name).dtype()));
  }
  return parts.size() == 1 ? parts[0] : concat(std::move(parts));
}

void read_box(const Hdf5File& file, Input& input) {
  const bool is_ours = file.has("Abreast");
  particles::Box& box = input.state.box;
  box = file.numbers(is_ours ? "Abreast/Box" : "Header/BoxSize");
  if (std::ranges::contains(box, 0.0)) box.clear();
  input.labels.origin = file.numbers("Abreast/Origin");
  if (box.size() > 3 || input.labels.origin.size() > 3) file.refuse("its box has too many axes");
}

}  // namespace

Input read_gadget(const fs::path& path) {
  const Hdf5File file(path);
  Input input;
  particles::State& state = input.state;
  const std::vector<Piece> pieces = read_pieces(file, path, input.labels);
  state.position = join(file, pieces, "Coordinates", Gaps::refused).value_or(Array());
  state.velocity = join(file, pieces, "Velocities", Gaps::zero);
  state.id = join(file, pieces, "ParticleIDs", Gaps::refused);
  state.density = join(file, pieces, "Density", Gaps::drop_all);
  input.labels.type = join(file, pieces, "Types", Gaps::refused);
  if (const auto wall = join(file, pieces, "Wall", Gaps::zero)) state.wall = *wall != 0;
  if (const auto mass = join(file, pieces, "Masses", Gaps::refused)) {
    state.mass = *mass;
    input.has_mass = true;
  }
  for (const auto& labels : {state.id, input.labels.type}) {
    if (labels && !is_integer(labels->dtype()))
      file.refuse("its ParticleIDs and Types must be integers, all with a sign or all without");
  }
  if (!input.labels.species.empty() && std::ssize(input.labels.species) != count_of(state))
    file.refuse("only some of its types have Species");

  state.time = first_or(file.numbers("Header/Time"), 0);
  read_box(file, input);
  if (const std::string force = file.text("Abreast/Force"); !force.empty())
    input.usual_force = force;
  if (first_or(file.numbers("Header/Dimension"), 3) == 2) {
    const auto planar = [](const Array& vectors) { return vectors(Slice{}, Slice{.stop = 2}); };
    state.position = planar(state.position);
    state.velocity = state.velocity.transform(planar);
  }
  return input;
}

}  // namespace abreast::cli
