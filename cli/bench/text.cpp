#include <fmt/format.h>

#include "bench/advice.h"
#include "bench/formats.h"
#include "bench/words.h"

namespace abreast::cli::bench {

std::string as_text(const Results& results) {
  std::string text;
  for (const std::string& sentence : conclusions(results)) text += sentence + "\n";
  if (!results.has(Entrant::Kind::together)) return text;

  constexpr std::string_view row = "{:<21}{:<38}{}\n";
  text += '\n';
  text += fmt::format(row, "job", "if the data stays", "if each call copies it");
  for (const Contest& contest : results.contests) {
    if (contest.is_transfer()) continue;
    text += fmt::format(row, name_of(contest), choice_text(contest, Entrant::Kind::device) + "  ",
                        choice_text(contest, Entrant::Kind::with_copies));
  }
  return text;
}

}  // namespace abreast::cli::bench
