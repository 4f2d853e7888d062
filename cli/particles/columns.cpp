// Particles from tables and .npy files, whose columns are known by name.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/io.h"
#include "abreast/joining.h"
#include "abreast/reductions.h"
#include "input.h"
#include "io/text_table.h"

namespace abreast::cli {
namespace {

using detail::fail;
using Names = std::vector<std::string>;
using Places = std::map<std::string, std::size_t>;
using Columns = std::map<std::string, Array>;

constexpr std::array<std::string_view, 12> quantities = {
    "x", "y", "z", "vx", "vy", "vz", "mass", "id", "type", "species", "density", "wall"};

/// What a column holds: "Vel_X" is "vx".
std::string quantity_of(std::string_view heading) {
  std::string name = detail::column_name(heading);
  std::erase_if(name, [](char c) { return c == '_' || c == ' ' || c == '.' || c == '-'; });
  if (name.ends_with('x') || name.ends_with('y') || name.ends_with('z')) {
    const std::string stem = name.substr(0, name.size() - 1);
    if (stem == "pos" || stem == "position") return {name.back()};
    if (stem == "vel" || stem == "velocity") return {'v', name.back()};
  }
  if (name == "m") return "mass";
  if (name == "rho") return "density";
  return name == "element" ? "species" : name;
}

Places find_places(const std::string& file, const Names& names, Input& input) {
  Places places;
  Names unused;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string quantity = quantity_of(names[column]);
    if (!std::ranges::contains(quantities, quantity)) {
      if (!quantity.empty()) unused.push_back(names[column]);
    } else if (!places.emplace(quantity, column).second) {
      fail(Error::Kind::file, "cannot read {}: two columns hold {}", file, quantity);
    }
  }
  const auto require = [&](const char* quantity) {
    if (places.contains(quantity)) return;
    fail(Error::Kind::file, "cannot read {}: no column is {}; they are {}. --columns renames them",
         file, quantity, fmt::join(names, ", "));
  };
  require("x");
  require("y");
  if (places.contains("vx") || places.contains("vy") || places.contains("vz")) {
    require("vx");
    require("vy");
    if (places.contains("z")) require("vz");
    if (places.contains("vz")) require("z");
  }
  if (!unused.empty())
    input.notes.push_back(fmt::format("These columns are not used: {}.", fmt::join(unused, ", ")));
  return places;
}

void check_names(const std::string& file, const Names& names, std::size_t width) {
  if (names.empty()) {
    fail(Error::Kind::file,
         "cannot read {}: no header names its {} columns; name them, as in --columns mass,x,y,z",
         file, width);
  }
  if (names.size() != width)
    fail(Error::Kind::value, "{} has {} columns, and --columns names {}", file, width,
         names.size());
}

void take_columns(const Columns& columns, Input& input) {
  const auto find = [&](const std::string& quantity) {
    return columns.contains(quantity) ? std::optional(columns.at(quantity)) : std::nullopt;
  };
  const auto vectors = [&](const std::string& prefix) {
    std::vector<Array> axes;
    for (const char* axis : {"x", "y", "z"}) {
      if (const auto column = find(prefix + axis)) axes.push_back(*column);
    }
    return stack(std::move(axes), 1);
  };
  input.state.position = vectors("");
  if (find("vx")) input.state.velocity = vectors("v");
  if (const auto mass = find("mass")) input.state.mass = *mass;
  if (const auto wall = find("wall")) input.state.wall = *wall != 0;
  input.has_mass = columns.contains("mass");
  input.state.density = find("density");
  input.state.id = find("id");
  input.labels.type = find("type");
  if (input.state.wall) input.usual_force = "fluid";
}

/// The cells of one column of a table.
class Gathered {
 public:
  Gathered(std::string quantity, std::size_t column)
      : quantity_(std::move(quantity)), column_(column) {}

  void read(detail::TextTable& table) {
    const std::string_view cell = table.text(column_);
    // Types like "disc" and "halo" are kept as species.
    if (quantity_ == "type" && integers_.empty() && !detail::parse_integer(cell))
      quantity_ = "species";
    if (quantity_ == "species") {
      words_.emplace_back(cell);
    } else if (quantity_ == "id" || quantity_ == "type") {
      integers_.push_back(table.integer(column_));
    } else if (quantity_ == "wall" && !detail::parse_cell(cell)) {
      const std::string word = detail::lower_case(cell);
      numbers_.push_back(word == "true" ? 1 : word == "false" ? 0 : table.number(column_));
    } else {
      numbers_.push_back(table.number(column_));
      if (!std::isfinite(numbers_.back()))
        table.file().refuse("{} must be a finite number, and is '{}'", quantity_, cell);
    }
  }

  void move_into(Columns& columns, Labels& labels) {
    if (quantity_ != "species") {
      columns[quantity_] = numbers_.empty() ? asarray(integers_) : asarray(numbers_);
    } else if (labels.species.empty()) {
      labels.species = std::move(words_);
    }
  }

 private:
  std::string quantity_;
  std::size_t column_;
  std::vector<double> numbers_;
  std::vector<std::int64_t> integers_;
  Names words_;
};

}  // namespace

Input read_table(const std::filesystem::path& path, const Names& columns) {
  detail::TextTable table(path, quantities);
  const Names& names = columns.empty() ? table.names() : columns;
  check_names(path, names, table.width());
  Input input;
  std::vector<Gathered> gathered;
  for (const auto& [quantity, column] : find_places(path, names, input))
    gathered.emplace_back(quantity, column);
  while (table.next_row()) {
    for (Gathered& column : gathered) column.read(table);
  }
  Columns found;
  for (Gathered& column : gathered) column.move_into(found, input.labels);
  take_columns(found, input);
  return input;
}

Input read_npy(const std::filesystem::path& path, const Names& columns) {
  const Array rows = load(path);
  if (rows.ndim() != 2 || is_complex(rows.dtype())) {
    fail(Error::Kind::file,
         "cannot read {}: it needs a real row for each particle, and is {} of {}", path.string(),
         to_string(rows.shape()), to_string(rows.dtype()));
  }
  const Index width = rows.shape()[1];
  Names names = columns;
  if (names.empty() && (width == 2 || width == 3))
    names.assign(quantities.begin(), quantities.begin() + width);
  check_names(path, names, width);

  Input input;
  Columns found;
  for (const auto& [name, column] : find_places(path, names, input)) {
    const std::string quantity = name == "species" ? "type" : name;
    Array values = rows(Slice{}, column);
    if (quantity == "id" || quantity == "type") {
      const Array whole = astype(values, DType::int64);
      if (any(whole != values).item<bool>())
        fail(Error::Kind::file, "cannot read {}: {} must be whole numbers", path.string(), name);
      values = whole;
    }
    // A copy, so that the whole table need not stay in memory.
    found[quantity] = copy(values);
  }
  take_columns(found, input);
  return input;
}

}  // namespace abreast::cli
