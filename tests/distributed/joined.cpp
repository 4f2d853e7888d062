// A program that calls MPI itself, on a communicator of its own, from C++ and from C.

#include <cstdio>
#include <print>

#include "abreast/abreast.h"
#include "abreast/abreast.hpp"
#include "abreast/mpi.h"

namespace ab = abreast;

int main() try {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

  // Abreast's messages must not end up in this.
  int heard = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
  {
    const auto ranks = ab::distributed::join(half);
    const auto total = ab::sum(ab::arange(10'000 * (1 + rank % 2))).item<long>();
    MPI_Send(&rank, 1, MPI_INT, ranks.rank(), 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    std::println("{} of {}: {}", heard, ranks.size(), total);
  }

  // This join ends with MPI.
  const int handle = MPI_Comm_c2f(half);
  abreast_rank found = {};
  const bool has_joined = abreast_join(&handle, nullptr) == ABREAST_OK &&
                          abreast_this_rank(&found) == ABREAST_OK && found.rank == rank / 2;
  MPI_Comm_free(&half);
  MPI_Finalize();
  return has_joined ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
