#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "devices/kernel.h"

// Turns a kernel into CUDA C++ and its launch into parameters. This needs no toolkit, and is part
// of the main library, so that a machine without a GPU can write out what a GPU would compile.
namespace abreast::detail {

/// A launch of a generated kernel. Sizes, strides, addresses and constants are all parameters, so
/// a loop compiles once.
class GpuCall {
 public:
  static constexpr int threads_per_block = 256;

  GpuCall(const Kernel& kernel, const Launch& launch);

  /// Equal for calls with equal `source`, and much cheaper to make.
  std::string key() const;
  /// Defines the kernel `run`, whose one parameter is the struct of `words`.
  std::string source() const;
  const SmallVector<std::int64_t, 48>& words() const { return words_; }
  Index blocks() const { return divide_up(threads_, threads_per_block); }

  /// The offsets for which a scatter needs a vote on the last index; empty for all other calls.
  Range contested() const { return variant_.clashes == Clashes::by_vote ? window_ : Range(); }
  Index vote_bytes() const { return variant_.index_bits / 8; }
  /// Makes this call one of the three passes over some of those offsets.
  void prepare_vote(Range offsets, Address votes, int pass);

 private:
  // NOLINTNEXTLINE(performance-enum-size): a variant must have no padding
  enum class Clashes : int { none, any_order, by_vote, in_order };

  std::string traversal() const;
  void prepare_scatter(const Scatter& scatter, const Launch& launch);
  void add_operands(std::span<const Argument> arguments);
  void add_space(const IndexSpace& space);
  void prepare_map(const Launch& launch);
  void prepare_reduction(const Reduction& reduction, const Launch& launch);

  /// All that the source depends on besides the kernel.
  struct Variant {
    int arguments = 0;
    int rank = 0;
    int reduced_rank = 0;
    int per_thread = 4;
    int index_bits = 32;
    Clashes clashes = Clashes::none;
    int adds = 0;
  };

  const Kernel& kernel_;
  Variant variant_;
  SmallVector<std::int64_t, 48> words_;
  Index threads_ = 0;
  Range window_;
};

/// Writes the source that a GPU would compile for this launch, in a file named by its digest.
void dump_source(const Kernel& kernel, const Launch& launch, const std::filesystem::path& folder);

}  // namespace abreast::detail
