// Taking turns with Python's threads and signals.

#include <unistd.h>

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

}  // namespace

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
