#pragma once

#include <memory>
#include <optional>
#include <string>

#include "abreast/array.h"

namespace abreast::detail {
class Ranks;
class Replicating;
}  // namespace abreast::detail

// See docs/distributed.md. To pass an MPI_Comm, include abreast/mpi.h.
namespace abreast::distributed {

struct JoinOptions {
  /// Fortran's handle of a communicator. By default all ranks.
  std::optional<int> communicator = std::nullopt;
  /// This rank's weight. By default that follows the measured speeds of its devices.
  std::optional<double> share = std::nullopt;
};

/// What this rank has sent to the others since it joined them.
struct Traffic {
  Index collectives = 0;
  Index messages = 0;  ///< not counting the notice to each rank with which a collective begins
  Index bytes = 0;
};

/// While it lives, this thread's new arrays span the ranks. All of them make it, and end it.
class [[nodiscard]] Join {
 public:
  /// It starts MPI if the program has not.
  explicit Join(const JoinOptions& options = {});
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;
  ~Join();

  int rank() const;
  int size() const;
  Traffic traffic() const;

  /// Ends it sooner. With a `cause`, the other ranks get that as an error. With none, this throws
  /// the error of a rank that has one.
  void leave(const std::string& cause = {});

 private:
  std::shared_ptr<detail::Ranks> ranks_;
  int exceptions_;
};

inline Join join(const JoinOptions& options = {}) { return Join(options); }

/// While it lives, this thread works as if it had not joined.
class [[nodiscard]] Replicated {
 public:
  Replicated();
  ~Replicated();

 private:
  std::unique_ptr<detail::Replicating> scope_;
};

inline Replicated replicated() { return {}; }

/// Whether each rank has only a part of it.
bool spans(const Array& x);

/// The number of the first of `local_rows` among all.
Index first_row(const Array& x, Order order = Order::row_major);

// These three give copies, and all ranks call them. With no join, there is one rank.

/// The ranks' arrays, one after another along the axis that is outermost in `order`.
Array from_local(const Array& rows, Order order = Order::row_major);

/// This rank's part along that axis.
Array local_rows(const Array& x, Order order = Order::row_major);

/// All of it, on each rank.
Array replicate(const Array& x);

}  // namespace abreast::distributed
