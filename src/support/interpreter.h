#pragma once

#include "abreast/embedding.h"

namespace abreast::detail {

bool has_interpreter();

/// May throw. Only while `Waiting`.
void check_for_interrupt();

/// While it lives, the interpreter's other threads may run, and the time is not the program's own.
/// It must outlive any lock taken under it.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  const Interpreter* interpreter_;
  void* token_ = nullptr;
};

}  // namespace abreast::detail
