#pragma once

#include <mpi.h>

#include "abreast/distributed.h"

namespace abreast::distributed {

inline Join join(MPI_Comm communicator, std::optional<double> share = std::nullopt) {
  return Join({MPI_Comm_c2f(communicator), share});
}

}  // namespace abreast::distributed
