#include "graph/run.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "schedule/execute.h"
#include "support/layout.h"
#include "support/scope_exit.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

constexpr double seconds_between_pauses = 0.05;
/// Of estimated work in one piece, or in the devices' queues. This bounds the wait for a pause.
constexpr double longest_wait = 0.2;
constexpr std::size_t most_unseen_failures = 64;

/// Whether it could be run afresh after some of its rows.
bool can_start_over(const Step& step) { return !overwrites_input(step) && !step.accumulates(); }

Index count_pieces(const Step& step, double seconds) {
  if (seconds <= longest_wait) return 1;
  // A product in thin pieces would pack its second factor again for each.
  const double longest = longest_wait * (step.task->runs_well_in_chunks() ? 1 : 3);
  const double wanted = std::ceil(seconds / longest);
  const bool divides =
      !step.task->cooperative() && step.task->rows_divide_work() && can_split(step);
  if (wanted <= 1 || !divides || !can_start_over(step)) return 1;
  return static_cast<Index>(std::min(wanted, static_cast<double>(step.rows)));
}

Index read_number(const View& view) {
  if (const auto failure = TrackedStorage::of(view).failure_in(view)) failure->rethrow();
  Index number = 0;
  visit_on_host(*view.storage, byte_range(view), Access::read, nullptr, [&](std::byte* origin) {
    std::memcpy(&number, origin + byte_range(view).begin, sizeof number);
  });
  return number;
}

std::shared_ptr<Failure> inherited_failure(const Node& node) {
  std::shared_ptr<Failure> failure;
  for (const Port& port : node.ports) {
    if (!port.view.storage || port.access == Access::write) continue;
    if (auto found = TrackedStorage::of(port.view).failure_in(port.view)) {
      if (found->leaves_unwritten()) return found;
      if (!failure || !failure->spoils_values()) failure = std::move(found);
    }
  }
  return failure;
}

bool is_spoiled(const View& view) {
  const std::shared_ptr<Failure> failure = TrackedStorage::of(view).failure_in(view);
  return failure && failure->spoils_values();
}

void remember(const std::shared_ptr<Failure>& failure, Failures& unseen) {
  std::erase_if(unseen, [](const auto& earlier) { return earlier->was_raised(); });
  if (unseen.size() < most_unseen_failures && !std::ranges::contains(unseen, failure)) {
    unseen.push_back(failure);
  }
}

}  // namespace

void Backlog::synchronize() {
  const Backlog started = std::exchange(*this, {});
  for (Memory* memory : started.memories) {
    if (!memory->is_lost()) memory->synchronize();
  }
}

Run::Run(std::span<const Node> nodes, DeviceList& devices, PlanCache& plans)
    : nodes_(nodes), devices_(devices), placer_(devices) {
  try {
    const Plan* cached = plans.find_or_make(nodes, devices);
    if (cached == nullptr) own_plan_ = make_plan(nodes, devices);
    steps_ = cached != nullptr ? cached->steps : own_plan_.steps;
  } catch (...) {
    std::vector<NodeId> all(nodes.size());
    std::ranges::iota(all, 0);
    blame(all, Failure::of_step(std::current_exception()));
  }
}

bool Run::go_on(Backlog& backlog, Journal* journal, bool may_pause) {
  std::optional<Stopwatch> watch;
  if (may_pause && steps_.size() > 1) watch.emplace();
  const ScopeExit submit([&] {
    for (Memory* memory : backlog.memories) memory->submit();
  });
  bool pause_is_due = false;
  while (next_step_ < steps_.size()) {
    const PlannedStep& step = steps_[next_step_];
    if (pause_is_due && !step.continues_last && (!has_begun_ || can_start_over(step))) return false;
    try {
      if (!has_begun_ && lacks_inputs(step)) {
        run_apart(step, backlog, journal);
      } else {
        start_piece(backlog, journal, may_pause);
      }
      if (backlog.seconds > longest_wait) {
        backlog.synchronize();
        pause_is_due = may_pause;
      }
    } catch (...) {
      blame(step.nodes, Failure::of_step(std::current_exception()));
      next_piece_ = pieces_;
      unplaced_.rows.clear();
      backlog.seconds = 0;
    }
    if (next_piece_ == pieces_) next_piece_ = pieces_ = 0;
    if (pieces_ == 0 && unplaced_.rows.empty()) {
      if (unplaced_.error) unplaced_ = {};
      free_dead_arrays(step);
      has_begun_ = false;
      ++next_step_;
    }
    pause_is_due |=
        may_pause && (next_piece_ > 0 || (watch && watch->seconds() > seconds_between_pauses));
  }
  return true;
}

void Run::place_rows(bool may_pause) {
  const PlannedStep& step = steps_[next_step_];
  Range rows = {0, step.rows};
  if (std::exchange(has_begun_, true)) {
    rows = *unplaced_.rows.begin();
    unplaced_.rows.remove(rows);
  }
  const auto upcoming = [&](std::size_t ahead) -> const Step* {
    return next_step_ + ahead < steps_.size() ? &steps_[next_step_ + ahead] : nullptr;
  };
  placement_ = placer_.place(upcoming, next_step_, rows, unplaced_.too_small);
  if (placement_.shares.empty()) std::rethrow_exception(unplaced_.error);
  rows.begin = placement_.shares.back().rows.end;
  unplaced_.rows.add(rows);

  piece_seconds_ = may_pause ? expected_seconds(step, placement_) : 0;
  pieces_ = step.continues_last ? 1 : count_pieces(step, piece_seconds_);
  if (pieces_ > 1) piece_seconds_ /= static_cast<double>(pieces_);
}

void Run::start_piece(Backlog& backlog, Journal* journal, bool may_pause) {
  if (pieces_ == 0) place_rows(may_pause);
  for (const Share& share : placement_.shares) {
    Memory* memory = &share.device->memory();
    if (!std::ranges::contains(backlog.memories, memory)) backlog.memories.push_back(memory);
  }
  next_piece_ = execute(steps_[next_step_], placement_, next_piece_, pieces_, unplaced_, journal);
  backlog.seconds += piece_seconds_;
}

std::vector<bool> Run::unfinished() const {
  std::vector<bool> flags(nodes_.size());
  for (std::size_t i = next_step_; i < steps_.size(); ++i) {
    for (const NodeId node : steps_[i].nodes) flags[node] = true;
  }
  return flags;
}

void Run::blame(std::span<const NodeId> nodes, const std::shared_ptr<Failure>& failure) {
  failures_.resize(nodes_.size());
  for (const NodeId node : nodes) {
    failures_[node] = failure;
    if (!taints_.empty() && !taints_[node]) taints_.clear();
  }
}

std::shared_ptr<Failure> Run::taint_of(NodeId node) {
  // It may have failed in an earlier step of its own.
  if (!failures_.empty() && failures_[node]) return failures_[node];
  if (!Failure::any_of_a_step || inputs_are_sound_) return nullptr;
  if (taints_.empty()) taints_ = find_taint(nodes_, failures_);
  return taints_[node];
}

bool Run::lacks_inputs(const PlannedStep& step) {
  if (!Failure::any_of_a_step && Memory::count_lost() == 0) return false;
  const auto is_lost = [](const Use& use) {
    return use.storage != nullptr && use.reads() && use.storage->has_lost(byte_range(use.layout));
  };
  return ran_apart(step.nodes[0]) ||
         std::ranges::any_of(step.nodes, [&](NodeId node) { return taint_of(node) != nullptr; }) ||
         (step.nodes.size() > 1 && !step.continues_last && std::ranges::any_of(step.uses, is_lost));
}

// Calls that were only fused or batched with one that cannot run must not share its fate.
void Run::run_apart(const PlannedStep& step, Backlog& backlog, Journal* journal) {
  SmallVector<NodeId, 6> ids = step.nodes;
  std::ranges::sort(ids);
  PlanCache plans;
  // A node that an earlier step has begun cannot start again: it has no inputs any more.
  if (step.continues_last && !ran_apart(step.nodes[0])) {
    for (const NodeId id : ids) {
      if (const std::shared_ptr<Failure> taint = taint_of(id)) return blame(ids, taint);
    }
  }
  ran_apart_.resize(nodes_.size());
  for (const NodeId id : ids) {
    if (ran_apart_[id]) continue;
    ran_apart_[id] = true;
    std::shared_ptr<Failure> failure = taint_of(id);
    if (!failure) {
      const Node copy = nodes_[id];  // with which none of its arrays counts as dead
      Run alone({&copy, 1}, devices_, plans);
      alone.inputs_are_sound_ = true;
      alone.go_on(backlog, journal, /*may_pause=*/false);
      if (!alone.failures_.empty()) failure = alone.failures_[0];
    }
    if (failure) blame({&id, 1}, failure);
  }
}

std::shared_ptr<Failure> Run::own_failure(NodeId id) {
  if (!failures_.empty() && failures_[id]) return failures_[id];
  const Node& node = nodes_[id];
  if (!node.check) return nullptr;
  // A scatter whose check fails has written nothing.
  bool spoils_values = true;
  try {
    for (const Check::Search& search : node.check->searches) {
      spoils_values = true;
      const Index place = read_number(search.place);
      const Index value = read_number(search.value);
      spoils_values = node.kind != Node::Kind::scatter;
      search.complain(place, value);
      if (search.on_success) search.on_success();
    }
    return nullptr;
  } catch (...) {
    const auto failure = std::make_shared<Failure>(std::current_exception());
    return spoils_values ? failure : failure->harmless();
  }
}

std::shared_ptr<Failure> Run::failure_of(NodeId id, Failures& unseen) {
  std::shared_ptr<Failure> inherited = inherited_failure(nodes_[id]);
  std::shared_ptr<Failure> own = own_failure(id);
  if (!own) return inherited;
  if (own->leaves_unwritten() && !(inherited && inherited->leaves_unwritten())) {
    remember(own, unseen);
    return own;
  }
  if (!inherited || !inherited->spoils_values()) {
    remember(own, unseen);
    return !inherited || own->spoils_values() ? own : inherited;
  }
  // In `x[k] += 1` a bad index spoils the values, but also keeps them from being written.
  const View& destination = nodes_[id].ports[0].view;
  const bool unharmed = !own->spoils_values() && !is_spoiled(destination);
  return unharmed ? inherited->harmless() : inherited;
}

// This goes by calls, not by steps, so fusion has no say in which results an error marks.
void Run::mark_results(Failures& unseen) {
  const std::vector<bool> skipped = next_step_ < steps_.size() ? unfinished() : std::vector<bool>();
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (!skipped.empty() && skipped[id]) continue;
    const std::shared_ptr<Failure> failure = failure_of(id, unseen);
    for (const Port& port : nodes_[id].ports) {
      if (port.writes()) TrackedStorage::of(port.view).mark(port.view, failure);
    }
  }
}

}  // namespace abreast::detail
