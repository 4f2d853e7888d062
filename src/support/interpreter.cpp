#include "support/interpreter.h"

#include <atomic>

#include "support/time_inside.h"

namespace abreast {
namespace {

std::atomic<const Interpreter*> current = nullptr;

}  // namespace

void set_interpreter(const Interpreter* interpreter) { current = interpreter; }

namespace detail {

bool has_interpreter() { return current != nullptr; }

void check_for_interrupt() {
  if (const Interpreter* interpreter = current) interpreter->check_for_interrupt();
}

Waiting::Waiting() : interpreter_(current) {
  TimeInside::enter();
  if (interpreter_ != nullptr) token_ = interpreter_->step_aside();
}

Waiting::~Waiting() {
  if (token_ != nullptr) interpreter_->step_back(token_);
  TimeInside::leave();
}

}  // namespace detail
}  // namespace abreast
