// Plain and extended XYZ files.
#include <algorithm>
#include <limits>
#include <map>

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/views.h"
#include "cell.h"
#include "input.h"

namespace abreast::cli {
namespace {

using detail::TextReader;
using Words = std::vector<std::string_view>;
/// By keys in lower case.
using Pairs = std::map<std::string, std::string>;

/// Takes a key or a value off the front. Its quotes, brackets and commas become spaces.
std::string take_item(std::string_view& text) {
  std::string item;
  char quote = 0;
  int depth = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (quote == 0 && depth <= 0 && (c == ' ' || c == '\t' || c == '=')) break;
    if (c == '\\' && text.size() > 1) {
      text.remove_prefix(1);
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0) {
      if (c == '"' || (c == '\'' && item.empty())) quote = c;
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
    item += std::string_view("\"'[]{},").contains(c) ? ' ' : c;
  }
  text = detail::trimmed(text);
  return std::string(detail::trimmed(item));
}

Pairs pairs_in(std::string_view comment) {
  Pairs pairs;
  for (comment = detail::trimmed(comment); !comment.empty();) {
    const std::string key = detail::lower_case(take_item(comment));
    if (!comment.starts_with('=')) continue;
    comment = detail::trimmed(comment.substr(1));
    pairs[key] = take_item(comment);
  }
  return pairs;
}

std::vector<double> numbers_of(const TextReader& file, const Pairs& pairs, const std::string& key,
                               std::size_t count) {
  std::vector<double> numbers;
  for (const std::string_view word : detail::words_of(pairs.at(key)))
    numbers.push_back(file.finite_number(word, key));
  if (numbers.size() != count)
    file.refuse("{} needs {} numbers, and has {}", key, count, numbers.size());
  return numbers;
}

particles::Box read_box(const TextReader& file, const Pairs& pairs) {
  if (!pairs.contains("lattice")) return {};
  const Words periodic =
      detail::words_of(pairs.contains("pbc") ? std::string_view(pairs.at("pbc")) : "T T T");
  if (periodic.size() != 3) file.refuse("pbc needs 3 values, and has {}", periodic.size());
  const std::vector<double> lattice = numbers_of(file, pairs, "lattice", 9);
  Cell cell{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string flag = detail::lower_case(periodic[axis]);
    if (flag == "f" || flag == "false" || flag == "0") {
      cell[axis][axis] = std::numeric_limits<double>::infinity();
    } else if (flag == "t" || flag == "true" || flag == "1") {
      std::copy_n(&lattice[3 * axis], 3, cell[axis].begin());
      if (cell[axis] == Cell::value_type{}) file.refuse("a periodic edge of the lattice is 0");
    } else {
      file.refuse("pbc must be T or F, and is '{:.40}'", periodic[axis]);
    }
  }
  return box_of(cell, file);
}

struct Property {
  std::size_t first_column = 0;
  std::vector<double> numbers = {};
  std::vector<std::int64_t> integers = {};
};

struct Properties {
  std::map<std::string, Property> used;
  std::size_t columns = 0;
};

std::size_t width_of(std::string_view quantity) {
  return quantity == "pos" || quantity == "velo" || quantity == "momenta" ? 3 : 1;
}

/// Empty for one that is not used.
std::string quantity_of_property(std::string_view property) {
  const std::string name = detail::lower_case(property);
  if (name == "vel" || name == "velocity" || name == "velocities") return "velo";
  if (name == "masses") return "mass";
  if (name == "positions") return "pos";
  if (name == "z") return "type";
  constexpr std::string_view own[] = {"species", "pos", "velo", "momenta", "mass", "id", "type"};
  return std::ranges::contains(own, name) ? name : "";
}

Properties read_properties(const TextReader& file, std::string text, Input& input) {
  std::ranges::replace(text, ':', ' ');
  const Words words = detail::words_of(text);
  if (words.size() % 3 != 0) file.refuse("Properties must be triplets of name:type:columns");
  Properties properties;
  Words unused;
  for (std::size_t i = 0; i < words.size(); i += 3) {
    const std::size_t width = file.count(words[i + 2], "a number of columns");
    std::string quantity = quantity_of_property(words[i]);
    if (quantity == "type" && words[i + 1] == "S") quantity = "species";
    if (quantity.empty() || !properties.used.emplace(quantity, properties.columns).second) {
      unused.push_back(words[i]);
    } else if (width != width_of(quantity)) {
      file.refuse("{} needs {} columns, and has {}", words[i], width_of(quantity), width);
    }
    properties.columns += width;
  }
  if (!properties.used.contains("pos")) file.refuse("Properties has no pos");
  if (!unused.empty()) {
    input.notes.push_back(
        fmt::format("These properties are not used: {}.", fmt::join(unused, ", ")));
  }
  return properties;
}

/// After the first frame. An atom here would mean that its count is too small.
void note_further_frames(TextReader& file, Input& input) {
  while (const auto line = file.next_line()) {
    if (detail::trimmed(*line).empty()) continue;
    if (!detail::parse_integer(detail::trimmed(*line)))
      file.refuse("there are more atoms than the first line says");
    input.notes.emplace_back("Only the first frame is used.");
    return;
  }
}

void read_atom(const TextReader& file, const Words& words, Properties& properties, Labels& labels) {
  for (auto& [quantity, property] : properties.used) {
    for (std::size_t i = 0; i < width_of(quantity); ++i) {
      const std::string_view word = words[property.first_column + i];
      if (quantity == "species") {
        labels.species.emplace_back(word);
      } else if (quantity == "id" || quantity == "type") {
        property.integers.push_back(file.integer(word, quantity));
      } else {
        property.numbers.push_back(file.finite_number(word, quantity));
      }
    }
  }
}

}  // namespace

Input read_xyz(const std::filesystem::path& path, std::optional<double> mass) {
  TextReader file(path);
  Input input{.state = {}, .usual_force = "lennard-jones"};
  const Index count =
      file.count(detail::trimmed(file.next_line().value_or("")), "the number of atoms");
  const Pairs pairs = pairs_in(file.next_line().value_or(""));
  particles::State& state = input.state;
  state.box = read_box(file, pairs);
  if (pairs.contains("origin")) input.labels.origin = numbers_of(file, pairs, "origin", 3);
  if (pairs.contains("time")) state.time = detail::parse_number(pairs.at("time")).value_or(0);

  const bool is_extended = pairs.contains("properties");
  Properties properties =
      read_properties(file, is_extended ? pairs.at("properties") : "species:S:1:pos:R:3", input);
  const auto& used = properties.used;
  input.has_mass = used.contains("mass");
  const bool by_momenta = used.contains("momenta") && !used.contains("velo");
  if (by_momenta && !input.has_mass && !mass)
    file.refuse("there are momenta but no masses; give the mass with --mass");

  for (Index atom = 0; atom < count; ++atom) {
    const auto line = file.next_line();
    if (!line) file.refuse("the file is cut off after {} of {} atoms", atom, count);
    const Words words = detail::words_of(*line);
    if (words.size() < properties.columns || (is_extended && words.size() > properties.columns))
      file.refuse("an atom needs {} columns, and has {}", properties.columns, words.size());
    read_atom(file, words, properties, input.labels);
  }
  note_further_frames(file, input);

  const auto vectors = [&](const char* name) { return asarray(used.at(name).numbers, {count, 3}); };
  state.position = vectors("pos");
  if (input.has_mass) state.mass = asarray(used.at("mass").numbers);
  if (used.contains("velo")) state.velocity = vectors("velo");
  if (by_momenta) {
    state.velocity = input.has_mass ? vectors("momenta") / expand_dims(*state.mass.array(), 1)
                                    : vectors("momenta") / mass.value_or(1);
  }
  if (used.contains("id")) state.id = asarray(used.at("id").integers);
  if (used.contains("type")) input.labels.type = asarray(used.at("type").integers);
  return input;
}

}  // namespace abreast::cli
