#include "io/text_table.h"

#include <algorithm>

namespace abreast::detail {
namespace {

/// "1,234", but not "0,234" or "1,23".
bool may_group_thousands(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && !cell.starts_with('0') &&
         cell.find_first_not_of("0123456789,") == std::string_view::npos;
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& path, std::span<const std::string_view> expected)
    : file_(path), layout_(find_layout(file_, expected)) {}

bool TextTable::next_row() {
  while (const auto line = file_.next_line()) {
    if (is_comment(*line)) continue;
    split_row(*line, layout_.delimiter, cells_);
    const std::size_t filled = filled_width(cells_);
    if (filled == 0) continue;
    if (cells_.size() < width() || filled > width())
      file_.refuse("the table has {} columns, and this row has {}", width(), filled);
    return true;
  }
  // Semicolons are there because the comma is the decimal mark.
  if (first_comma_ && commas_may_group_ && layout_.delimiter != ';') {
    file_.go_back(first_comma_->place);
    file_.refuse("the comma in '{}' may mark decimals or thousands; save the table with points",
                 first_comma_->cell);
  }
  return false;
}

double TextTable::number(std::size_t column) {
  const std::string_view cell = cells_[column];
  const std::optional<double> value = parse_cell(cell);
  if (!value) file_.refuse("{} must be a number, and is '{:.40}'", title_of(column), cell);
  note_decimal_mark(cell);
  return *value;
}

std::int64_t TextTable::integer(std::size_t column) const {
  return file_.integer(cells_[column], title_of(column));
}

std::string TextTable::title_of(std::size_t column) const {
  return names().empty() ? fmt::format("column {}", column + 1) : names()[column];
}

void TextTable::note_decimal_mark(std::string_view cell) {
  if (cell.contains(',')) {
    if (!first_comma_) first_comma_ = {file_.place(), cell};
    commas_may_group_ = commas_may_group_ && may_group_thousands(cell);
  } else if (!first_point_ && cell.contains('.')) {
    first_point_ = {file_.place(), cell};
  }
  if (first_point_ && first_comma_) {
    file_.refuse(
        "'{}' in line {} has a point and '{}' in line {} has a comma; use one decimal mark, "
        "and none for thousands",
        first_point_->cell, first_point_->place.line, first_comma_->cell, first_comma_->place.line);
  }
}

}  // namespace abreast::detail
