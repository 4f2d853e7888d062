#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "graph/taint.h"
#include "plan/plan_cache.h"
#include "schedule/execute.h"

namespace abreast::detail {

/// Looks at results on the host once its node has run, and throws if the data was bad.
struct Check {
  struct Search {
    View place;  ///< of one int64, as is `value`
    View value;
    std::function<void(Index place, Index value)> complain;
    std::function<void()> on_success = nullptr;
  };
  std::vector<Search> searches;
};

/// Work that was started on devices, and that nobody has waited for yet.
struct Backlog {
  SmallVector<Memory*, 4> memories;
  double seconds = 0;  ///< as estimated

  /// Throws if a device fails meanwhile.
  void synchronize();
};

/// The execution of some nodes, which must outlive it. It throws nothing: errors mark results.
class Run {
 public:
  Run(std::span<const Node> nodes, DeviceList& devices, PlanCache& plans);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Starts the steps that are left, and returns true. With `may_pause` it returns false after a
  /// fraction of a second, at a point from which the unfinished nodes could be run afresh.
  bool go_on(Backlog& backlog, Journal* journal, bool may_pause);

  std::size_t node_count() const { return nodes_.size(); }
  /// For each node.
  std::vector<bool> unfinished() const;

  /// Marks or clears the results of the finished nodes, and adds errors that are new to `unseen`.
  void mark_results(Failures& unseen);

 private:
  void place_rows(bool may_pause);
  void start_piece(Backlog& backlog, Journal* journal, bool may_pause);
  void blame(std::span<const NodeId> nodes, const std::shared_ptr<Failure>& failure);
  std::shared_ptr<Failure> taint_of(NodeId node);
  bool ran_apart(NodeId node) const { return node < ran_apart_.size() && ran_apart_[node]; }
  bool lacks_inputs(const PlannedStep& step);
  void run_apart(const PlannedStep& step, Backlog& backlog, Journal* journal);
  std::shared_ptr<Failure> own_failure(NodeId id);
  std::shared_ptr<Failure> failure_of(NodeId id, Failures& unseen);

  std::span<const Node> nodes_;
  DeviceList& devices_;
  Placer placer_;
  Plan own_plan_;  // unless the cache holds it
  std::span<const PlannedStep> steps_;
  Failures failures_;  // by node; empty while there are none
  Failures taints_;    // by node; empty until it is needed, and after a new failure

  std::vector<bool> ran_apart_;
  bool inputs_are_sound_ = false;  // whatever marks they still have

  std::size_t next_step_ = 0;
  Leftover unplaced_;  // of a step that has begun
  bool has_begun_ = false;
  // Long shares are placed once, and then run piece by piece.
  Placement placement_;
  Index pieces_ = 0;
  Index next_piece_ = 0;
  double piece_seconds_ = 0;  // as estimated; 0 if the run cannot pause
};

}  // namespace abreast::detail
