#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abreast/shape.h"
#include "support/fail.h"

namespace abreast::detail {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// The parts between runs of spaces and tabs.
std::vector<std::string_view> words_of(std::string_view text);

/// As C or Fortran prints it: "1e-3", "+.5", "1.0D+00", "nan".
std::optional<double> parse_number(std::string_view word);
/// Also "1.2e+01", as long as a double holds it exactly.
std::optional<std::int64_t> parse_integer(std::string_view word);

/// The lines of a file, with errors that name the file and the line. They may end in LF, CRLF or
/// CR, and a byte order mark is skipped. Views of them live as long as the reader.
class TextReader {
 public:
  struct Place {
    std::size_t offset = 0;
    Index line = 0;  ///< the last one read, from 1
  };

  explicit TextReader(const std::filesystem::path& path);

  std::optional<std::string_view> next_line();
  Place place() const { return place_; }
  void go_back(Place place) { place_ = place; }

  // `what` names the word in the error.
  double finite_number(std::string_view word, std::string_view what) const;
  std::int64_t integer(std::string_view word, std::string_view what) const;
  /// A number of lines to come, which the rest of the file must have room for.
  Index count(std::string_view word, std::string_view what) const;

  /// Throws an error about the last line read.
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> text, Args&&... args) const {
    refuse_line(fmt::format(text, std::forward<Args>(args)...));
  }

 private:
  [[noreturn]] void refuse_line(std::string_view cause) const;

  std::string name_;
  std::string text_;
  Place place_;
};

}  // namespace abreast::detail
