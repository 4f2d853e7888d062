#include "abreast/explain.h"

#include "abreast/runtime.h"
#include "graph/queue.h"
#include "report/ledger.h"
#include "report/summary.h"
#include "support/interpreter.h"

namespace abreast {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

void finish_work_for(Ledger& ledger) {
  start();
  const Waiting waiting;
  ledger.settle();
}

}  // namespace

Explanation::Explanation() {
  Queue& queue = Queue::of_this_thread();
  // Earlier work would keep the first steps waiting.
  queue.finish();
  ledger_ = std::make_shared<Ledger>();
  queue.open_journal(ledger_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has reached the queue
Explanation::~Explanation() {
  if (is_recording_) Queue::of_this_thread().close_journal(*ledger_);
}

void Explanation::stop() {
  if (!is_recording_) return;
  finish_work_for(*ledger_);
  is_recording_ = false;
  Queue::of_this_thread().close_journal(*ledger_);
}

Report Explanation::report() const {
  if (is_recording_) finish_work_for(*ledger_);
  const Waiting waiting;
  ledger_->find_ceilings();
  return summarise(ledger_->tally());
}

}  // namespace abreast
