#include "plan/joining.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "devices/pipeline.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Steps = std::span<const PlannedStep>;

/// How the stages of a pipeline take turns.
enum class Turns : std::uint8_t { by_rows, whole };

bool share_storage(const Use& a, const Use& b) {
  return a.storage != nullptr && a.storage == b.storage;
}

/// Whether `later` touches only what `written` has made, in the same turn.
bool lies_within(const Use& later, const Use& written, Turns turns) {
  if (!share_storage(later, written) || written.access != Access::write ||
      written.layout.dtype != later.layout.dtype) {
    return false;
  }
  if (turns == Turns::whole) return covers(written.layout, later.layout);
  return is_dense(written.layout) && have_separate_rows(written.layout, written.layout) &&
         written.layout.strides[0] == later.layout.strides[0] &&
         byte_range(written.layout, {0, 1}).contains(byte_range(later.layout, {0, 1}));
}

/// Whether `next` goes on with a result of the last step, and can take turns with all of them.
bool continues(Steps chain, const PlannedStep& next, Turns turns) {
  if (chain.back().writes_roaming || next.writes_roaming) return false;
  if (turns == Turns::by_rows && next.rows != chain.back().rows) return false;
  bool is_linked = false;
  for (const Use& use : next.uses) {
    bool is_made_here = false;
    for (const Step& step : chain) {
      for (const Use& earlier : step.uses) {
        if (!share_storage(use, earlier) || !(use.writes() || earlier.writes())) continue;
        is_made_here |= lies_within(use, earlier, turns);
        is_linked |= is_made_here && earlier.writes() && &step == &chain.back();
        if (earlier.writes() && !is_made_here) return false;
        if (turns == Turns::by_rows && !have_separate_rows(earlier.layout, use.layout))
          return false;
      }
    }
  }
  return is_linked;
}

/// Whether a result goes only from stage to stage, until one of them reads it once and for all.
bool is_only_handed_on(const Use& written, Steps from_its_step, Turns turns) {
  if (std::ranges::count(from_its_step[0].uses, written.storage, &Use::storage) > 1) return false;
  for (const Step& step : from_its_step.subspan(1)) {
    if (std::ranges::count(step.uses, written.storage, &Use::storage) != 1) return false;
    const Use& use = *std::ranges::find(step.uses, written.storage, &Use::storage);
    if (!lies_within(use, written, turns)) return false;
    if (use.reads()) return use.last;
  }
  return false;
}

class Joiner {
 public:
  Joiner(Steps chain, Turns turns) : turns_(turns) {
    stages_.reserve(chain.size());
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const PlannedStep& step = chain[i];
      Pipeline::Stage& stage = stages_.emplace_back(step.task);
      if (turns == Turns::whole) stage.own_rows = step.rows;
      for (const Use& use : step.uses) stage.operands.push_back(operand_for(use, chain.subspan(i)));
      joined_.cost += step.cost;
      joined_.reads_roaming |= step.reads_roaming;
      for (const NodeId node : step.nodes) {
        if (i == 0 || !step.continues_last) joined_.nodes.push_back(node);
      }
    }
    joined_.rows = turns == Turns::whole ? 1 : chain[0].rows;
    joined_.continues_last = chain[0].continues_last;
  }

  PlannedStep finish() && {
    joined_.task = std::make_shared<Pipeline>(std::move(stages_), std::move(scratch_));
    return std::move(joined_);
  }

 private:
  struct Made {
    const Use* use;
    std::size_t array;
    bool is_scratch;
  };

  Layout with_rows(Layout layout) const {
    if (turns_ == Turns::whole) prepend_axis(layout, 1, 0);
    return layout;
  }

  Made add_array(const Use& use, Steps from_its_step) {
    if (use.writes() && is_only_handed_on(use, from_its_step, turns_)) {
      scratch_.push_back(with_rows(use.layout));
      return {&use, scratch_.size() - 1, true};
    }
    joined_.uses.push_back({use.storage, with_rows(use.layout), use.access});
    return {&use, joined_.uses.size() - 1, false};
  }

  // What an earlier stage has made is no input of the pipeline.
  Pipeline::Operand operand_for(const Use& use, Steps from_its_step) {
    const Made* found = std::ranges::find_if(
        made_, [&](const Made& made) { return lies_within(use, *made.use, turns_); });
    const bool is_new = found == made_.end();
    const Made array = is_new ? add_array(use, from_its_step) : *found;
    if (is_new && use.writes()) made_.push_back(array);
    Pipeline::Operand operand = {use.layout, array.array, array.is_scratch, use.writes()};
    if (array.is_scratch || use.storage == nullptr) return operand;
    operand.layout.offset -= array.use->layout.offset;
    for (Use& own : joined_.uses) own.last |= use.last && own.storage == use.storage;
    return operand;
  }

  Turns turns_;
  PlannedStep joined_;
  std::vector<Pipeline::Stage> stages_;
  SmallVector<Layout, 2> scratch_;
  SmallVector<Made, 6> made_;
};

struct Chain {
  std::size_t length = 1;
  Turns turns = Turns::by_rows;
  bool needs_batch = false;
};

/// `find` says how many of some steps, from their first on, are to be joined.
void join_all(std::vector<PlannedStep>& steps, FunctionRef<Chain(Steps)> find) {
  std::size_t kept = 0;
  for (std::size_t first = 0; first < steps.size(); ++kept) {
    const Steps rest = Steps(steps).subspan(first);
    const auto [length, turns, needs_batch] = rest.size() > 1 ? find(rest) : Chain();
    if (length > 1) {
      steps[kept] = Joiner(rest.first(length), turns).finish();
      steps[kept].needs_batch = needs_batch;
    } else if (kept != first) {
      steps[kept] = std::move(steps[first]);
    }
    first += length;
  }
  steps.resize(kept);
}

constexpr std::size_t most_stages = 16;

/// All stages need their arrays of one turn at once.
bool fit_together(Steps chain, Turns turns, const DeviceList& devices) {
  Index bytes = 0;
  for (const Step& step : chain) {
    const Range rows = {0, turns == Turns::whole ? step.rows : 1};
    for (const Use& use : step.uses) bytes += use.storage != nullptr ? use.bytes(rows).size() : 0;
  }
  return bytes <= devices.least_capacity() / 2;
}

/// More would make kernels that depend on where a loop happens to be cut.
constexpr std::size_t most_carriers = 2;

/// In one launch, only a carrier puts all earlier reads of a plane before all later writes.
bool overwrites_too_soon(Steps chain, const Step& next) {
  bool has_carrier_between = false;
  for (const Step& step : std::views::reverse(chain)) {
    has_carrier_between |= step.task->merging() == Merging::carries;
    for (const Use& read : step.uses) {
      for (const Use& written : next.uses) {
        if (!read.reads() || !written.writes() || !share_storage(read, written)) continue;
        const bool is_ordered = (has_carrier_between || next.task->merging() == Merging::carries) &&
                                same_elements(read.layout, written.layout);
        if (!is_ordered && may_overlap(read.layout, written.layout)) return true;
      }
    }
  }
  return false;
}

/// A rider would have to make such an array again for each index that it is stretched to.
bool broadcasts_result(const Step& last, const Step& next) {
  for (const Use& written : last.uses) {
    for (const Use& use : next.uses) {
      if (written.writes() && share_storage(use, written) &&
          use.layout.size() > written.layout.size() && !is_dense(use.layout))
        return true;
    }
  }
  return false;
}

bool can_follow(Steps chain, const PlannedStep& next, Turns turns) {
  return continues(chain, next, turns) && !broadcasts_result(chain.back(), next) &&
         !overwrites_too_soon(chain, next);
}

Chain carried_chain(Steps steps, Turns turns, const DeviceList& devices) {
  SmallVector<const Task*, most_carriers> carriers;
  std::size_t length = 0;
  for (; length < std::min(steps.size(), most_stages); ++length) {
    const PlannedStep& next = steps[length];
    const Merging merging = next.task->merging();
    const bool has_turns =
        turns == Turns::whole ? devices.may_keep_whole(next.cost.bytes) : next.rows > 1;
    if (merging == Merging::never || !has_turns ||
        (length > 0 && !can_follow(steps.first(length), next, turns))) {
      break;
    }
    if (merging != Merging::carries) continue;
    if (carriers.size() == most_carriers ||
        (!carriers.empty() && !carriers.back()->carries_on_with(*next.task)) ||
        (turns == Turns::whole && next.rows > 1)) {
      break;
    }
    carriers.push_back(next.task.get());
  }
  const bool joins =
      !carriers.empty() && length > 1 && fit_together(steps.first(length), turns, devices);
  return {joins ? length : 1, turns, turns == Turns::whole && devices.is_pinned()};
}

Chain whole_reduction(Steps steps, const DeviceList& devices) {
  std::size_t length = 1;
  while (length < steps.size() && steps[length].continues_last) ++length;
  const double bytes = steps[0].cost.bytes;
  const bool joins = !steps[0].continues_last && !steps[length - 1].writes_roaming &&
                     devices.may_keep_whole(bytes) && bytes <= most_member_bytes;
  return {joins ? length : 1, Turns::whole, devices.is_pinned() || bytes > 8 * MiB};
}

bool can_be_stage(const Step& step) {
  return step.cost.bytes >= MiB && step.rows > 1 && step.task->runs_well_in_chunks() &&
         std::ranges::all_of(step.uses, [](const Use& use) { return use.step_row == use.own_row; });
}

bool hands_on_dead_array(Steps pair) {
  return std::ranges::any_of(pair[0].uses, [&](const Use& use) {
    return use.writes() && is_only_handed_on(use, pair, Turns::by_rows);
  });
}

}  // namespace

void join_close_steps(std::vector<PlannedStep>& steps, const DeviceList& devices,
                      bool expect_batches) {
  const auto is_carrier = [](const Step& step) { return step.task->merging() == Merging::carries; };
  const bool has_carriers = std::ranges::any_of(steps, is_carrier);
  const auto if_allowed = [&](Chain chain) {
    return chain.needs_batch && !expect_batches ? Chain() : chain;
  };
  join_all(steps, [&](Steps rest) {
    if (rest[1].continues_last) return if_allowed(whole_reduction(rest, devices));
    if (!has_carriers) return Chain();
    const Chain by_rows = carried_chain(rest, Turns::by_rows, devices);
    const Chain whole = if_allowed(carried_chain(rest, Turns::whole, devices));
    return whole.length > by_rows.length ? whole : by_rows;
  });
}

void join_pipelines(std::vector<PlannedStep>& steps, const DeviceList& devices) {
  join_all(steps, [&](Steps rest) {
    Chain chain;
    for (std::size_t& n = chain.length; n < std::min(rest.size(), most_stages); ++n) {
      if (!can_be_stage(rest[n - 1]) || !can_be_stage(rest[n]) ||
          !continues(rest.first(n), rest[n], Turns::by_rows) ||
          !hands_on_dead_array(rest.subspan(n - 1, 2)) ||
          !fit_together(rest.first(n + 1), Turns::by_rows, devices)) {
        break;
      }
    }
    return chain;
  });
}

}  // namespace abreast::detail
