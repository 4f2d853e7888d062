#pragma once

#include "report/ledger.h"

namespace abreast::detail {

/// The ledger of the whole program. Null unless ABREAST_EXPLAIN or ABREAST_TRACE asks for one.
/// CUDA may be gone by the time that it is reported, so each thread settles it as it ends.
Ledger* ledger_for_exit();

}  // namespace abreast::detail
