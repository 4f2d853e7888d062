#include "io/table_layout.h"

#include <algorithm>
#include <utility>

namespace abreast::detail {
namespace {

using Cells = std::vector<std::string_view>;

/// Of two that fit equally well, the first wins: "1,5;2,5" has two numbers by either.
constexpr std::string_view delimiters = ";\t,| ";
constexpr std::size_t sampled_lines = 200;

Cells cells_of(std::string_view line, char delimiter) {
  Cells cells;
  split_row(line, delimiter, cells);
  return cells;
}

Index count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells,
                               [](std::string_view cell) { return parse_cell(cell).has_value(); });
}

/// The first lines that have a number, by any delimiter.
std::vector<std::string_view> sample_rows(TextReader& file) {
  const TextReader::Place start = file.place();
  std::vector<std::string_view> rows;
  while (const auto line = file.next_line()) {
    const auto has_number = [&](char by) { return count_numbers(cells_of(*line, by)) > 0; };
    if (!is_comment(*line) && std::ranges::any_of(delimiters, has_number)) rows.push_back(*line);
    if (rows.size() == sampled_lines) break;
  }
  file.go_back(start);
  return rows;
}

struct TypicalRow {
  char delimiter = ' ';
  Cells cells;
  Index numbers = 0;
};

/// A median, so that neither a title nor a faulty row decides.
TypicalRow typical_row(const std::vector<std::string_view>& sample, char delimiter) {
  std::vector<std::pair<Index, std::size_t>> numbers_and_rows;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const Index numbers = count_numbers(cells_of(sample[row], delimiter));
    if (numbers > 0) numbers_and_rows.emplace_back(numbers, row);
  }
  if (numbers_and_rows.empty()) return {};
  std::ranges::sort(numbers_and_rows);
  const auto [numbers, row] = numbers_and_rows[numbers_and_rows.size() / 2];
  return {delimiter, cells_of(sample[row], delimiter), numbers};
}

/// By the delimiter that gives the most numbers, and then the fewest other cells.
TypicalRow typical_row(const std::vector<std::string_view>& sample) {
  TypicalRow best;
  for (const char delimiter : delimiters) {
    TypicalRow row = typical_row(sample, delimiter);
    if (row.numbers > best.numbers ||
        (row.numbers == best.numbers && filled_width(row.cells) < filled_width(best.cells))) {
      best = std::move(row);
    }
  }
  return best;
}

/// None unless the line can be the header of such rows. It may be a comment with another delimiter,
/// as NumPy's `savetxt` writes it.
std::vector<std::string> names_in(std::string_view line, const TypicalRow& row) {
  line = trimmed(line);
  line.remove_prefix(std::min(line.find_first_not_of("#%!/"), line.size()));
  for (const char delimiter : row.delimiter + std::string(delimiters)) {
    Cells cells = cells_of(line, delimiter);
    if (delimiter == ' ') {
      std::erase_if(cells, [](std::string_view cell) { return column_name(cell).empty(); });
    }
    cells.resize(filled_width(cells));
    if (cells.size() < filled_width(row.cells) || cells.size() > row.cells.size()) continue;
    if (count_numbers(cells) > 0) continue;
    std::vector<std::string> names(cells.size());
    std::ranges::transform(cells, names.begin(), column_name);
    return names;
  }
  return {};
}

/// Where the quoted text at the start of `text` ends, or 0 if there is none. A quote within it is
/// doubled.
std::size_t end_of_quotation(std::string_view text) {
  std::size_t end = 0;
  while (text.substr(end).starts_with('"')) {
    const std::size_t closing = text.find('"', end + 1);
    if (closing == std::string_view::npos) break;
    end = closing + 1;
  }
  return end;
}

}  // namespace

TableLayout find_layout(TextReader& file, std::span<const std::string_view> expected) {
  const TypicalRow typical = typical_row(sample_rows(file));
  if (typical.numbers == 0) file.refuse("it has no rows of numbers");
  const auto count_expected = [&](const std::vector<std::string>& names) {
    return std::ranges::count_if(
        names, [&](const std::string& name) { return std::ranges::contains(expected, name); });
  };

  TableLayout layout{typical.delimiter, {}, filled_width(typical.cells)};
  // A line with few numbers is a title if a header follows it. Otherwise it is a faulty row, which
  // must be reported and not skipped.
  std::optional<TextReader::Place> first_row;
  TextReader::Place before = file.place();
  for (; const auto line = file.next_line(); before = file.place()) {
    const Cells cells = cells_of(*line, typical.delimiter);
    const Index numbers = is_comment(*line) ? 0 : count_numbers(cells);
    if (numbers > 0 && !first_row && (!layout.names.empty() || cells.size() >= layout.width))
      first_row = before;
    if (numbers == typical.numbers) break;
    std::vector<std::string> names = names_in(*line, typical);
    if (!names.empty() && count_expected(names) >= count_expected(layout.names)) {
      layout.names = std::move(names);
      first_row.reset();
    }
  }
  file.go_back(first_row.value_or(before));
  layout.width = std::max(layout.width, layout.names.size());
  return layout;
}

void split_row(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  const bool by_spaces = delimiter == ' ';
  const auto ends_cell = [&](char c) { return c == delimiter || (by_spaces && c == '\t'); };
  cells.clear();
  while (true) {
    if (by_spaces) line = trimmed(line);
    if (by_spaces && (line.empty() || is_comment(line))) return;
    while (line.starts_with(' ')) line.remove_prefix(1);
    const std::size_t quoted = end_of_quotation(line);
    const std::string_view whole(line.begin(),
                                 std::ranges::find_if(line.substr(quoted), ends_cell));
    const std::string_view cell = trimmed(whole);
    cells.push_back(quoted > 0 && cell.size() == quoted ? trimmed(cell.substr(1, quoted - 2))
                                                        : cell);
    if (whole.size() == line.size()) return;
    line.remove_prefix(whole.size() + 1);
  }
}

std::size_t filled_width(std::span<const std::string_view> cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('%') || line.starts_with('!') || line.starts_with("//")) return true;
  if (!line.starts_with('#')) return false;
  // A row that starts with one of a spreadsheet's errors is still a row.
  constexpr std::string_view errors[] = {"#N/A", "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::none_of(errors,
                              [&](std::string_view error) { return line.starts_with(error); });
}

std::optional<double> parse_cell(std::string_view cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string_view::npos) return parse_number(cell);
  if (comma + 1 == cell.size()) return std::nullopt;
  return parse_number(std::string(cell).replace(comma, 1, "."));
}

std::string column_name(std::string_view heading) {
  return lower_case(trimmed(heading.substr(0, heading.find_first_of("[("))));
}

}  // namespace abreast::detail
