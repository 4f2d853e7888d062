#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace abreast::detail {

/// Messages between the processes of a job. The MPI plug-in has the one implementation.
class Transport {
 public:
  /// What the plug-in's function `abreast_mpi_connect` is. It takes Fortran's handle of a
  /// communicator, or nothing for all ranks. `at_end` is called if MPI is finalised first.
  using Connect = Transport*(std::optional<int> communicator, std::function<void()> at_end);

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // These only start. Their memory must stay until `is_done`.
  /// Each rank gets its equal part of every rank's `out`.
  virtual void swap(std::span<const std::byte> out, std::span<std::byte> in) = 0;
  virtual void send(int to, std::span<const std::byte> bytes) = 0;
  virtual void receive(int from, std::span<std::byte> bytes) = 0;
  virtual bool is_done() = 0;

  /// Ends all processes of the job.
  virtual void abort() = 0;
};

}  // namespace abreast::detail
