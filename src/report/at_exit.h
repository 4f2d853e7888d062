#pragma once

#include "schedule/journal.h"

namespace abreast::detail {

/// The journal that is printed when the program ends. Null unless ABREAST_EXPLAIN is 1.
Journal* journal_for_exit();

}  // namespace abreast::detail
