#pragma once

#include "abreast/explain.h"
#include "report/tally.h"

namespace abreast::detail {

Report summarise(Tally tally);

}  // namespace abreast::detail
