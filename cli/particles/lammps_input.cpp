// LAMMPS data files of the atom style "atomic".
#include <algorithm>
#include <map>
#include <unordered_map>

#include "abreast/creation.h"
#include "cell.h"
#include "input.h"

namespace abreast::cli {
namespace {

class DataFile {
 public:
  explicit DataFile(const std::filesystem::path& path) : file_(path) {}

  Input read() {
    file_.next_line();  // the title
    while (next_entry() && detail::parse_number(words_[0])) read_header_line();
    if (atoms_ == 0) file_.refuse("the header has no line like '100 atoms'");
    for (; !words_.empty(); next_entry()) read_section();
    if (ids_.empty()) file_.refuse("there is no Atoms section");

    input_.usual_force = "lennard-jones";
    input_.state.box = box_of(cell_, file_);
    input_.state.position = asarray(positions_, {atoms_, 3});
    if (!velocities_.empty()) input_.state.velocity = asarray(velocities_, {atoms_, 3});
    input_.state.id = asarray(ids_);
    input_.labels.type = asarray(types_);
    input_.labels.origin = origin_;
    apply_types();
    return std::move(input_);
  }

 private:
  /// Goes to the next line that is more than a comment.
  bool next_entry() {
    words_.clear();
    while (words_.empty()) {
      const auto line = file_.next_line();
      if (!line) return false;
      const std::size_t hash = line->find('#');
      words_ = detail::words_of(line->substr(0, hash));
      comment_ = hash == std::string_view::npos ? "" : detail::trimmed(line->substr(hash + 1));
    }
    return true;
  }

  std::string words_from(std::size_t first) const {
    return fmt::format("{}", fmt::join(std::span(words_).subspan(first), " "));
  }

  void read_header_line() {
    std::vector<double> values;
    while (values.size() < words_.size() && detail::parse_number(words_[values.size()]))
      values.push_back(file_.finite_number(words_[values.size()], "a value of the header"));
    const std::string keyword = words_from(values.size());
    const auto is = [&](std::string_view name, std::size_t count) {
      if (keyword == name && values.size() != count)
        file_.refuse("'{}' needs {} numbers, and has {}", name, count, values.size());
      return keyword == name;
    };
    if (is("atoms", 1)) {
      atoms_ = file_.count(words_[0], "the number of atoms");
    } else if (is("atom types", 1)) {
      type_count_ = file_.integer(words_[0], "the number of atom types");
    } else if (is("xlo xhi", 2) || is("ylo yhi", 2) || is("zlo zhi", 2)) {
      const int axis = keyword[0] - 'x';
      if (values[1] <= values[0]) file_.refuse("the box ends before it starts");
      origin_[axis] = values[0];
      cell_[axis][axis] = values[1] - values[0];
    } else if (is("xy xz yz", 3)) {
      cell_[1][0] = values[0];
      cell_[2][0] = values[1];
      cell_[2][1] = values[2];
      box_of(cell_, file_);
    } else if (is("avec", 3) || is("bvec", 3) || is("cvec", 3)) {
      std::ranges::copy(values, cell_[keyword[0] - 'a'].begin());
      box_of(cell_, file_);
      if (!has_origin_) origin_ = {0, 0, 0};
    } else if (is("abc origin", 3)) {
      origin_ = values;
      has_origin_ = true;
    } else if (keyword.empty() || (values[0] != 0 && !keyword.starts_with("extra "))) {
      file_.refuse("only atoms are supported, and the header has '{:.60}'", words_from(0));
    }
  }

  void read_section() {
    const std::string name = words_from(0);
    if (name == "Atoms") {
      read_atoms();
    } else if (name == "Velocities") {
      read_velocities();
    } else if (name == "Masses") {
      read_masses();
    } else if (name == "Atom Type Labels") {
      for (Index i = 0; i < type_count_; ++i) {
        next_row(name, i, type_count_, 2);
        names_[type_in(words_[0])] = words_[1];
      }
    } else if (name == "Pair Coeffs" || name == "PairIJ Coeffs") {
      input_.notes.push_back(name +
                             " are not used: all atoms have the --epsilon and --sigma below.");
      detail::TextReader::Place last = file_.place();
      while (next_entry() && !is_heading()) last = file_.place();
      file_.go_back(last);
    } else if (is_heading()) {
      file_.refuse("the section '{:.40}' is not supported", name);
    } else {
      file_.refuse("a section has more lines than the header says");
    }
  }

  /// Rows may start with a type's label, but they end in a number.
  bool is_heading() const { return !detail::parse_number(words_.back()); }

  void next_row(std::string_view section, Index row, Index rows, std::size_t columns) {
    if (!next_entry() || (is_heading() && !detail::parse_number(words_[0])))
      file_.refuse("{} ends after {} of its {} lines", section, row, rows);
    const bool has_image_flags = section == "Atoms" && words_.size() == columns + 3;
    if (words_.size() != columns && !has_image_flags) {
      file_.refuse("a line of {} has {} columns in the atom style 'atomic', and this has {}",
                   section, columns, words_.size());
    }
  }

  std::int64_t type_in(std::string_view word) const {
    if (!detail::parse_number(word)) {
      for (const auto& [type, name] : names_) {
        if (name == word) return type;
      }
    }
    const std::int64_t type = file_.integer(word, "the type");
    if (type < 1 || type > type_count_)
      file_.refuse("the type is {}, and the header has {} atom types", type, type_count_);
    return type;
  }

  void read_atoms() {
    if (!ids_.empty()) file_.refuse("there is a second Atoms section");
    if (!comment_.empty() && !comment_.starts_with("atomic"))
      file_.refuse("the atom style is '{:.40}', and only 'atomic' is supported", comment_);
    for (Index atom = 0; atom < atoms_; ++atom) {
      next_row("Atoms", atom, atoms_, 5);
      ids_.push_back(file_.integer(words_[0], "the atom's ID"));
      if (!rows_.emplace(ids_.back(), atom).second)
        file_.refuse("a second atom has the ID {}", ids_.back());
      types_.push_back(type_in(words_[1]));
      for (int axis = 0; axis < 3; ++axis)
        positions_.push_back(file_.finite_number(words_[2 + axis], "a coordinate"));
    }
  }

  void read_velocities() {
    if (ids_.empty()) file_.refuse("Velocities must come after Atoms");
    velocities_.resize(positions_.size());
    for (Index line = 0; line < atoms_; ++line) {
      next_row("Velocities", line, atoms_, 4);
      const auto atom = rows_.extract(file_.integer(words_[0], "the atom's ID"));
      if (!atom) file_.refuse("atom {} does not exist, or has a velocity already", words_[0]);
      for (int axis = 0; axis < 3; ++axis)
        velocities_[3 * atom.mapped() + axis] = file_.finite_number(words_[1 + axis], "a velocity");
    }
  }

  void read_masses() {
    for (Index i = 0; i < type_count_; ++i) {
      next_row("Masses", i, type_count_, 2);
      const std::int64_t type = type_in(words_[0]);
      if (!masses_.emplace(type, file_.finite_number(words_[1], "the mass")).second)
        file_.refuse("type {} has a mass already", type);
      // ASE, OVITO and Atomsk name the element in a comment.
      if (detail::words_of(comment_).size() == 1) names_.emplace(type, comment_);
    }
  }

  void apply_types() {
    input_.has_mass = !masses_.empty();
    std::vector<double> masses;
    for (const std::int64_t type : types_) {
      if (input_.has_mass) masses.push_back(masses_.at(type));
      if (std::ssize(names_) == type_count_) input_.labels.species.emplace_back(names_.at(type));
    }
    if (input_.has_mass) input_.state.mass = asarray(masses);
  }

  detail::TextReader file_;
  std::vector<std::string_view> words_;
  std::string_view comment_;

  Index atoms_ = 0;
  Index type_count_ = 0;
  // LAMMPS's box, where the header gives none.
  Cell cell_ = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::vector<double> origin_ = {-0.5, -0.5, -0.5};
  bool has_origin_ = false;  ///< of edge vectors, which else start at 0

  std::map<std::int64_t, double> masses_;
  std::map<std::int64_t, std::string_view> names_;
  std::unordered_map<std::int64_t, Index> rows_;  ///< of the IDs that have no velocity yet
  std::vector<std::int64_t> ids_;
  std::vector<std::int64_t> types_;
  std::vector<double> positions_;
  std::vector<double> velocities_;
  Input input_;
};

}  // namespace

Input read_lammps(const std::filesystem::path& path) { return DataFile(path).read(); }

}  // namespace abreast::cli
