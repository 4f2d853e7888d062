#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "devices/task.h"

namespace abreast::detail {

/// Tasks that run one after another, a few rows at a time. The arrays that they only hand on are
/// scratch space, which stays in the cache. If one stage can carry the others, there are none.
class Pipeline final : public Task {
 public:
  /// An argument of a stage.
  struct Operand {
    /// Of an argument of the pipeline, the offset counts from its first element.
    Layout layout;
    std::size_t array = 0;  ///< among the pipeline's arguments, or its scratch arrays
    bool is_scratch = false;
    bool writes = false;

    bool operator==(const Operand&) const = default;
    bool shares_array_with(const Operand& other) const {
      return array == other.array && is_scratch == other.is_scratch;
    }
  };
  struct Stage {
    std::shared_ptr<const Task> task;
    SmallVector<Operand, 3> operands;
    /// 0 if its rows are the pipeline's. Otherwise the pipeline has one row, which is all of these.
    Index own_rows = 0;

    Range rows(Range of_pipeline) const { return own_rows > 0 ? Range{0, own_rows} : of_pipeline; }
  };

  /// Axis 0 of each scratch array runs over the pipeline's rows.
  Pipeline(std::vector<Stage> stages, SmallVector<Layout, 2> scratch);

  const std::vector<Stage>& stages() const { return stages_; }

  std::string name() const override;
  void run(const Launch& launch) const override;
  void describe(Fingerprint& form) const override;
  bool has_form_of(const Task& other) const override;
  bool try_to_run_together(const Launch& first, const Members& members) const override;
  bool runs_well_in_chunks() const override { return true; }

 private:
  using Buffers = SmallVector<Buffer, 2>;

  Index rows_of_chunk(Device& device) const;
  SmallVector<Argument, 6> arguments_of(const Stage& stage, const Launch& launch,
                                        const Buffers& buffers) const;
  void run_in_chunks(const Launch& launch, std::atomic<bool>& has_written) const;
  void run_stage_by_stage(const Launch& first, const Members& members) const;

  std::vector<Stage> stages_;
  SmallVector<Layout, 2> scratch_;
  const Task* carrier_ = nullptr;
};

}  // namespace abreast::detail
