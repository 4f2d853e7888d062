// Taking turns with Python's threads and signals.

#include <unistd.h>

#include <csignal>

#include "abreast/embedding.h"
#include "module.h"

namespace abreast::python {
namespace {

void* step_aside() {
  const bool holds_gil = Py_IsInitialized() != 0 && PyGILState_Check() != 0;
  return holds_gil ? PyEval_SaveThread() : nullptr;
}

void step_back(void* state) {
  try {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state));
  } catch (...) {
    // At exit, Python before 3.14 unwinds a daemon thread here, which a destructor cannot pass on.
    while (true) pause();
  }
}

void check_for_interrupt() {
  const bool handles_signals = gettid() == getpid() && Py_IsInitialized() != 0;
  if (!handles_signals) return;
  if (const nb::gil_scoped_acquire gil; gil && PyErr_CheckSignals() != 0) throw nb::python_error();
}

struct sigaction usual_action;
volatile std::sig_atomic_t is_interrupted = 0;

void note_interrupt(int /*signal*/) {
  is_interrupted = 1;
  sigaction(SIGINT, &usual_action, nullptr);
}

}  // namespace

void defer_interrupt(const std::function<void()>& work) {
  if (gettid() != getpid()) return work();
  struct sigaction noting = {};
  noting.sa_handler = note_interrupt;
  noting.sa_flags = SA_RESTART;
  is_interrupted = 0;
  sigaction(SIGINT, &noting, &usual_action);
  std::exception_ptr error;
  try {
    check_for_interrupt();
    work();
  } catch (...) {
    error = std::current_exception();
  }
  sigaction(SIGINT, &usual_action, nullptr);
  if (error) std::rethrow_exception(error);
  if (is_interrupted != 0) static_cast<void>(std::raise(SIGINT));
  check_for_interrupt();
}

void nap_without_gil() {
  void* state = step_aside();
  usleep(1000);
  step_back(state);
}

void join_interpreter() {
  static constexpr Interpreter python = {step_aside, step_back, check_for_interrupt};
  set_interpreter(&python);
  Py_AtExit(prepare_for_exit);
}

}  // namespace abreast::python
