#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "abreast/detail/op.h"
#include "devices/index_space.h"
#include "devices/routine.h"
#include "devices/task.h"

namespace abreast::detail {

/// The bytes of one element of any dtype.
using Constant = std::array<std::uint64_t, 2>;

/// Makes one value for each index of a kernel. A value is named by its instruction's position.
struct Instruction {
  enum class Code : std::uint8_t {
    constant,  ///< `constants[slot]`
    load,      ///< the element of argument `slot`
    position,  ///< the offset of that element, for a layout that has no storage
    gather,    ///< the element that lies `inputs[0]` elements after it
    call,      ///< `routine` of any table in argument `slot`, and of the inputs
    carried,   ///< `inputs[0]` in the first turn, and then value `slot` of the turn before
    turn,     ///< counts through the range `constants[slot]`, and all that follows is done for each
    convert,  ///< `inputs[0]` as a `dtype`
    apply,    ///< `op` of the inputs
  };

  Code code = Code::constant;
  DType dtype = DType::boolean;
  Op op = {};
  std::uint8_t input_count = 0;
  std::uint16_t slot = 0;
  std::array<std::uint16_t, Routine::most_inputs> inputs = {};
  const Routine* routine = nullptr;

  bool operator==(const Instruction&) const = default;
};

/// Reduces the kernel's one result over some axes, in blocks of consecutive indices.
///
/// The inputs have the axes `outer..., extents..., inner...`, and the output, which is row-major,
/// has `outer..., blocks, inner...`. A block is combined as a binary tree: neighbours first, then
/// neighbouring pairs, and so on. Blocks are a power of two long, so reducing the blocks' results
/// again continues the same tree, and neither their length nor the device shows in the result.
struct Reduction {
  static constexpr Index longest_block_along = 4096;
  static constexpr Index longest_block_across = 128;
  /// Of a reduction that is one block, and so one step.
  static constexpr Index longest_single_block = 32768;

  Op op = Op::add;
  Shape extents;
  std::size_t inner_rank = 0;
  Index block = 1;
  /// Whether neighbouring lanes work on one block, rather than on neighbouring outputs.
  bool along = false;

  bool operator==(const Reduction&) const = default;
};

/// Writes the kernel's second result into the last argument, as many elements after its first as
/// the first result says. The step's rows are those of that argument, and a share leaves out what
/// falls outside its own.
struct Scatter {
  /// An offset that is outside of every array, also after a position has been added to it.
  static constexpr Index nowhere = -(Index{1} << 60);

  bool adds = false;
  /// Whether no element gets two different values. Otherwise they come in the order of the indices.
  bool any_order = false;
  /// Whether each row of the inputs reaches only that row of the destination. Otherwise every share
  /// looks at all of the inputs.
  bool by_rows = false;
};

/// A fused formula. Its last arguments are outputs, one for each entry of `results`. An output may
/// be the same elements as an input, but overlaps it in no other way.
class Kernel final : public Task {
 public:
  SmallVector<Instruction, 12> code;
  SmallVector<Constant, 2> constants;
  SmallVector<std::uint16_t, 2> results;
  std::optional<Reduction> reduction;
  std::optional<Scatter> scatter;
  Shape scattered_shape;  ///< of the indices of a scatter, with the rows' axis, or 1 for it

  /// The results are float64 vectors, and the one output has the sums of their products in each
  /// block.
  bool is_gram = false;
  static constexpr Index gram_block = 4096;
  /// A GPU's thread keeps all sums in registers.
  static constexpr Index most_gram_vectors = 12;

  bool is_map() const { return !reduction && !scatter && !is_gram; }
  /// The `turn` instruction of a map that loops, or null. Its results are carried values.
  const Instruction* loop() const;
  bool has_calls() const;
  /// Of one index, in additions.
  Index cost() const;
  /// The type that an `apply` or `convert` instruction computes in, or converts from.
  DType source_type(const Instruction& instruction) const {
    return code[instruction.inputs[instruction.input_count - 1]].dtype;
  }

  std::string name() const override;
  void run(const Launch& launch) const override;
  void describe(Fingerprint& form) const override;
  bool batches_with(const Task& other) const override;
  bool has_form_of(const Task& other) const override;
  bool try_to_run_together(const Launch& first, const Members& members) const override;
  Merging merging() const override {
    return is_map() && !has_calls() && loop() == nullptr ? Merging::rides : Merging::never;
  }
  bool runs_well_in_chunks() const override { return !scatter && loop() == nullptr; }
  bool rows_divide_work() const override { return !scatter || scatter->by_rows; }
};

extern Runners<Kernel> kernel_runners;

/// The kernel from one argument to another.
const std::shared_ptr<const Task>& copying_kernel(DType dtype);

// Kernels for a task or the scheduler to run by itself. The arrays have one shape and dtype.
void copy_elements(Device& device, const Argument& to, const Argument& from);
void add_elements(Device& device, const Argument& to, const Argument& from);
void clear_elements(Device& device, const Argument& to);

/// How a launch of a reduction walks its inputs.
struct ReductionGeometry {
  ReductionGeometry(const Reduction& reduction, const Launch& launch);

  std::span<const Argument> inputs;
  Shape shape;  ///< of the inputs
  Shape kept_axes;
  Shape reduced_axes;
  Index length = 0;  ///< of the reduced axes together
  Index blocks = 0;
  Index inner = 1;  ///< the size of the inner axes
  Range outputs;    ///< the launch's share, as flat indices of the output
};

/// What some rows of a scatter look at, and where they may write.
struct ScatterGeometry {
  ScatterGeometry(const Kernel& kernel, const Launch& launch, Range rows);

  std::span<const Argument> inputs;
  IndexSpace space;
  Range flat;
  Range window;  ///< of offsets
};

}  // namespace abreast::detail
