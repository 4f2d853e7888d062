#pragma once

#include <string>

#include "support/function_ref.h"

namespace abreast::detail {

/// What mpirun, mpiexec or srun has told this process. It needs no MPI.
struct Launcher {
  int rank = 0;
  int size = 1;
  // Among the ranks on this machine.
  int local_rank = 0;
  int local_size = 1;
  // That those ranks have together. 0 if it is not known.
  int cores = 0;
  int gpus = 0;
  /// Whether the ranks were each shown GPUs of their own.
  bool has_dealt_gpus = false;
  std::string job = {};       ///< the same for all of its ranks
  std::string variable = {};  ///< one that only the ranks have

  /// `find` gives an environment variable, or nothing.
  static Launcher from(FunctionRef<std::string(const char*)> find);
};

const Launcher& launcher();

}  // namespace abreast::detail
