#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/table_layout.h"
#include "io/text_reader.h"

namespace abreast::detail {

/// A text table as people save it, read row by row. Only the cells that are asked for need to be
/// numbers. docs/particles-command.md lists the forms.
class TextTable {
 public:
  /// `expected` names help to tell the header from a title or a row of units.
  explicit TextTable(const std::filesystem::path& path,
                     std::span<const std::string_view> expected = {});

  /// As `column_name` gives them. None if there is no header.
  const std::vector<std::string>& names() const { return layout_.names; }
  std::size_t width() const { return layout_.width; }

  /// False at the end. The numbers read can be trusted only then.
  bool next_row();
  std::string_view text(std::size_t column) const { return cells_[column]; }
  double number(std::size_t column);
  std::int64_t integer(std::size_t column) const;

  /// For errors about the current row.
  const TextReader& file() const { return file_; }

 private:
  struct Sighting {
    TextReader::Place place;
    std::string_view cell;
  };

  std::string title_of(std::size_t column) const;
  void note_decimal_mark(std::string_view cell);

  TextReader file_;
  TableLayout layout_;
  std::vector<std::string_view> cells_;
  std::optional<Sighting> first_point_;
  std::optional<Sighting> first_comma_;
  bool commas_may_group_ = true;  ///< whether all so far could part thousands
};

}  // namespace abreast::detail
