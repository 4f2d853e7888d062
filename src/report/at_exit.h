#pragma once

#include "report/ledger.h"

namespace abreast::detail {

/// The ledger of the whole program. Null unless ABREAST_EXPLAIN or ABREAST_TRACE asks for one.
Ledger* ledger_for_exit();

/// Lives as long as a thread that records work. The program's last one settles that ledger, since
/// the GPUs may be gone by the time of the report.
class ReportedThread {
 public:
  ReportedThread();
  ReportedThread(const ReportedThread&) = delete;
  ReportedThread& operator=(const ReportedThread&) = delete;
  ~ReportedThread();

 private:
  Ledger* ledger_;
};

}  // namespace abreast::detail
