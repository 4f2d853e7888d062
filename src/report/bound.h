#pragma once

#include <string_view>

#include "report/tally.h"

namespace abreast::detail {

enum class Bound : std::uint8_t {
  memory,
  arithmetic,
  launch,
  scattered,
  transfer,
  compiling,
  unknown
};

std::string_view name_of(Bound bound);

struct Verdict {
  Bound bound = Bound::unknown;
  double of_ceiling = 0;
};

/// What bounds some runs of a line, with their transfers and preparation.
Verdict judge(const Line& line, const Effort& effort);
/// The same for all of them, whose first may have been slow.
Verdict judge_all(const Line& line, const Account& account);
/// What bounds only their computing.
Verdict judge_computing(const Line& line, const Account& account);

/// The least time that some of a line's work could take on a device.
double ideal_seconds(const Line& line, const Effort& effort);

bool is_mostly_float64(const Line& line, const Speeds& speeds);

/// Whether a typical run takes little more than any launch does.
bool is_short(const Line& line);

}  // namespace abreast::detail
