#include "plan/pipeline.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "support/units.h"

namespace abreast::detail {
namespace {

class Pipeline final : public Task {
 public:
  /// Takes the tasks of `stages`, and gives `joined` the uses that are not scratch.
  Pipeline(std::span<const PlannedStep> stages, Step& joined) {
    std::vector<const Storage*> scratch_storages;
    for (const PlannedStep& step : stages) {
      Stage& stage = stages_.emplace_back(Stage{step.task, {}});
      for (const Use& use : step.uses) {
        if (use.writes() && is_read_by_later(use, {&step + 1, stages.data() + stages.size()})) {
          scratch_storages.push_back(use.storage);
          scratch_.push_back(use.layout);
          scratch_row_bytes_ += byte_range(use.layout, {0, 1}).size();
        }
        const auto scratch = std::ranges::find(scratch_storages, use.storage);
        if (scratch != scratch_storages.end()) {
          stage.sources.push_back(
              {use.layout, true, static_cast<std::size_t>(scratch - scratch_storages.begin())});
        } else {
          stage.sources.push_back({use.layout, false, joined.uses.size()});
          joined.uses.push_back(use);
          stage.writes_arguments |= use.writes();
        }
      }
    }
  }

  std::string name() const override {
    std::string text;
    for (const Stage& stage : stages_) text += (text.empty() ? "" : " > ") + stage.task->name();
    return text;
  }

  void describe(Fingerprint& form) const override {
    for (const Stage& stage : stages_) stage.task->describe(form);
  }

  bool runs_well_in_chunks() const override { return true; }

  void run(const Launch& launch) const override {
    Device& device = launch.device;
    const Index room =
        std::min(device.speeds().cache_bytes, device.memory().capacity() / 16 / device.workers());
    const Index length = std::clamp<Index>(room / scratch_row_bytes_, 1, launch.rows.size());
    const Index chunks = divide_up(launch.rows.size(), length);
    // With few chunks it is better that all threads work on each.
    const Index workers = chunks >= Index{2} * device.workers() ? device.workers() : 1;
    std::atomic<bool> has_written = false;
    try {
      std::vector<std::vector<Buffer>> buffers(workers);
      for (std::vector<Buffer>& own : buffers) {
        for (const Layout& layout : scratch_) {
          own.push_back(device.memory().allocate(byte_range(layout, {0, length}).size()));
        }
      }
      std::atomic<Index> next = 0;
      device.for_each(workers, [&](Index worker) {
        for (Index chunk = next++; chunk < chunks; chunk = next++) {
          run_chunk(launch, launch.rows.piece(chunk, length), buffers[worker], has_written);
        }
      });
    } catch (const Error& error) {
      if (has_written || error.kind() != Error::Kind::memory) throw;
      throw NoRoomToStart(error);
    }
  }

 private:
  /// Where an argument of a stage is: among the pipeline's arguments, or its scratch arrays.
  struct Source {
    Layout layout;
    bool is_scratch;
    std::size_t position;
  };
  struct Stage {
    std::shared_ptr<const Task> task;
    std::vector<Source> sources;
    bool writes_arguments = false;
  };

  static bool is_read_by_later(const Use& use, std::span<const PlannedStep> later) {
    return !later.empty() && std::ranges::count(later.front().uses, use.storage, &Use::storage) > 0;
  }

  void run_chunk(const Launch& launch, Range rows, const std::vector<Buffer>& buffers,
                 std::atomic<bool>& has_written) const {
    for (const Stage& stage : stages_) {
      SmallVector<Argument, 6> arguments;
      for (const auto& [layout, is_scratch, position] : stage.sources) {
        arguments.push_back({&layout, is_scratch ? buffers[position].start() +
                                                       -byte_range(scratch_[position], rows).begin
                                                 : launch.arguments[position].origin});
      }
      if (stage.writes_arguments && !has_written) has_written = true;
      stage.task->run({launch.device, arguments, rows, nullptr, launch.compiles});
    }
  }

  std::vector<Stage> stages_;
  std::vector<Layout> scratch_;
  Index scratch_row_bytes_ = 0;
};

bool can_be_stage(const Step& step) {
  return step.cost.bytes >= MiB && step.rows > 1 && step.task->runs_well_in_chunks() &&
         std::ranges::all_of(step.uses, [](const Use& use) { return use.step_row == use.own_row; });
}

/// Whether each row of `read` takes only what the same row of `written` made, for the last time.
bool hands_on(const Use& written, const Use& read) {
  return written.access == Access::write && read.access == Access::read && read.last &&
         is_dense(written.layout) && have_separate_rows(written.layout, written.layout) &&
         written.layout.dtype == read.layout.dtype &&
         written.layout.strides[0] == read.layout.strides[0] &&
         byte_range(written.layout, {0, 1}).contains(byte_range(read.layout, {0, 1}));
}

bool continues(std::span<const PlannedStep> chain, const Step& next) {
  constexpr std::size_t most_stages = 16;
  if (chain.size() == most_stages || !can_be_stage(chain.back()) || !can_be_stage(next) ||
      next.rows != chain.back().rows) {
    return false;
  }
  bool linked = false;
  for (const Use& use : next.uses) {
    int earlier_uses = 0;
    bool is_scratch = false;
    for (const Step& step : chain) {
      for (const Use& earlier : step.uses) {
        if (use.storage == nullptr || earlier.storage != use.storage) continue;
        ++earlier_uses;
        if (earlier.writes()) {
          if (&step != &chain.back() || !hands_on(earlier, use)) return false;
          is_scratch = true;
        } else if (use.writes() && !have_separate_rows(earlier.layout, use.layout)) {
          return false;
        }
      }
    }
    if (is_scratch && earlier_uses > 1) return false;
    linked |= is_scratch;
  }
  return linked;
}

PlannedStep join(std::span<const PlannedStep> chain) {
  PlannedStep joined;
  joined.task = std::make_shared<Pipeline>(chain, joined);
  joined.rows = chain.front().rows;
  joined.continues_last = chain.front().continues_last;
  for (const PlannedStep& step : chain) {
    joined.cost += step.cost;
    for (const NodeId node : step.nodes) joined.nodes.push_back(node);
  }
  return joined;
}

}  // namespace

void join_pipelines(std::vector<PlannedStep>& steps) {
  std::size_t kept = 0;
  for (std::size_t first = 0; first < steps.size(); ++kept) {
    std::size_t end = first + 1;
    while (end < steps.size() && continues({&steps[first], end - first}, steps[end])) ++end;
    if (end - first > 1) {
      steps[kept] = join({&steps[first], end - first});
    } else if (kept != first) {
      steps[kept] = std::move(steps[first]);
    }
    first = end;
  }
  steps.resize(kept);
}

}  // namespace abreast::detail
