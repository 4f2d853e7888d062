#pragma once

#include <optional>

#include "devices/team.h"
#include "schedule/journal.h"
#include "schedule/placement.h"
#include "schedule/streaming.h"

namespace abreast::detail {

/// The way of one share through its device, under the step's claims and in room that was made.
class ShareRun {
 public:
  ShareRun(const Step& step, const Share& share, const Placement& placement,
           Journal::Interest interest)
      : step_(&step), share_(share), placement_(&placement), interest_(interest) {}

  const Share& share() const { return share_; }

  /// Brings what only other devices have. All shares do so before any runs, or the copies would
  /// wait for this very step.
  void fetch_from_devices();
  /// Whether `run` would keep the calling thread until the work is done.
  bool keeps_its_thread() const;
  void run(Team* team);
  /// Once no share is running any more.
  void commit();

  // After a failure:
  /// Whether the rows that are left would find their inputs as they were.
  bool can_be_taken_over() const;
  /// Commits the rows that a stream has finished, and returns the others.
  RangeSet give_up();

  Outcome outcome() const;

 private:
  Memory& memory() const { return share_.device->memory(); }
  bool passes_through(const Use& use) const;
  bool is_delivered(const Use& use) const;
  Index fetch(Storage::Sources sources);
  bool lacks_inputs() const;
  SmallVector<Argument, 6> arrange_arguments();
  void deliver();
  void launch(std::span<const Argument> arguments, Team* team);
  bool is_timed_for_journal();
  void await_inputs() const;
  void start_timing();
  void count_traffic(Index bytes);
  void note(std::unique_ptr<Moment> Moments::* moment);

  const Step* step_;
  Share share_;
  const Placement* placement_;
  Journal::Interest interest_;
  SmallVector<Buffer, 1> partials_;   // one for each use that accumulates
  std::shared_ptr<Moments> moments_;  // if the journal or the learner wants them
  std::optional<Sample> sample_;
  StreamProgress progress_;  // also has the bytes and preparation of a share that is not streamed
  bool may_have_written_ = false;
  std::optional<bool> has_orderly_indices_;
};

}  // namespace abreast::detail
