#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_reader.h"

// Finds out how a text table is laid out: what parts its cells, and where header and rows are.
namespace abreast::detail {

struct TableLayout {
  char delimiter = ' ';            ///< a space stands for any run of spaces and tabs
  std::vector<std::string> names;  ///< none if there is no header
  std::size_t width = 0;
};

/// Leaves `file` before the first row. Of several lines above it that could be the header, the one
/// with the most of the `expected` names is taken, and else the last.
TableLayout find_layout(TextReader& file, std::span<const std::string_view> expected);

/// Replaces `cells` by those of `line`, without their quotes and the spaces around them.
void split_row(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

/// The number of cells up to the last that is not empty.
std::size_t filled_width(std::span<const std::string_view> cells);

bool is_comment(std::string_view line);

/// A number with a decimal point or a decimal comma.
std::optional<double> parse_cell(std::string_view cell);

/// In lower case, and without a unit in brackets: "Mass [kg]" is "mass".
std::string column_name(std::string_view heading);

}  // namespace abreast::detail
