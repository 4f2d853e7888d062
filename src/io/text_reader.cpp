#include "io/text_reader.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/file.h"

namespace abreast::detail {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

template <class Number>
std::optional<Number> parse_whole_word(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size())))
    words.emplace_back(text.begin(), std::ranges::find_if(text, is_blank));
  return words;
}

std::optional<double> parse_number(std::string_view word) {
  if (const auto value = parse_whole_word<double>(word)) return value;
  const std::size_t exponent = word.find_first_of("dD");
  if (exponent == std::string_view::npos) return std::nullopt;
  return parse_whole_word<double>(std::string(word).replace(exponent, 1, "e"));
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (const auto value = parse_whole_word<std::int64_t>(word)) return value;
  const std::optional<double> value = parse_number(word);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

TextReader::TextReader(const std::filesystem::path& path) : name_(path.string()) {
  InputFile file(path);
  text_ = file.read(file.bytes_left());
  if (text_.contains('\0')) {
    fail(Error::Kind::file, "cannot read {}: it is binary or UTF-16; save it as UTF-8 text", name_);
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) place_.offset = byte_order_mark.size();
}

std::optional<std::string_view> TextReader::next_line() {
  if (place_.offset >= text_.size()) return std::nullopt;
  const std::string_view rest = std::string_view(text_).substr(place_.offset);
  const std::string_view line(
      rest.begin(), std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }));
  place_.offset += line.size() + (rest.substr(line.size()).starts_with("\r\n") ? 2 : 1);
  ++place_.line;
  return line;
}

double TextReader::finite_number(std::string_view word, std::string_view what) const {
  const std::optional<double> value = parse_number(word);
  if (!value || !std::isfinite(*value))
    refuse("{} must be a finite number, and is '{:.40}'", what, word);
  return *value;
}

std::int64_t TextReader::integer(std::string_view word, std::string_view what) const {
  const std::optional<std::int64_t> value = parse_integer(word);
  if (!value) refuse("{} must be a whole number of 64 bits, and is '{:.40}'", what, word);
  return *value;
}

Index TextReader::count(std::string_view word, std::string_view what) const {
  const Index lines = integer(word, what);
  const Index bytes = std::max<Index>(std::ssize(text_) - static_cast<Index>(place_.offset), 0);
  if (lines < 0) refuse("{} is negative", what);
  if (lines > bytes)
    refuse("the file is cut off: {} is {}, and {} bytes follow", what, lines, bytes);
  return lines;
}

void TextReader::refuse_line(std::string_view cause) const {
  if (place_.line == 0) fail(Error::Kind::file, "cannot read {}: {}", name_, cause);
  fail(Error::Kind::file, "cannot read {}, line {}: {}", name_, place_.line, cause);
}

}  // namespace abreast::detail
