#include "schedule/share_run.h"

#include <algorithm>

#include "devices/kernel.h"
#include "schedule/index_order.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

using Interest = Journal::Interest;

/// The elements of a use that accumulates, in one row.
Layout flat(const Use& use) {
  const Index size = itemsize(use.layout.dtype);
  const Range bytes = byte_range(use.layout);
  return {use.layout.dtype, bytes.begin / size, {bytes.size() / size}, {1}};
}

Location origin_of_partial(const Buffer& partial, const Use& use) {
  return partial.start() + -byte_range(use.layout).begin;
}

}  // namespace

// An input that is on the device already stays there.
bool ShareRun::passes_through(const Use& use) const {
  if (!share_.streamed || !divides(*step_, use)) return false;
  const auto writes_it = [&](const Use& other) {
    return other.storage == use.storage && other.writes();
  };
  const Range bytes = use.bytes(share_.rows);
  return std::ranges::any_of(step_->uses, writes_it) ||
         use.storage->valid_bytes(memory(), bytes) < bytes.size();
}

// A result that is due on the host goes there while other shares still work, or to be timed. One
// that replaces an input waits, since a failure half way would leave neither.
bool ShareRun::is_delivered(const Use& use) const {
  const bool gains = placement_->shares.size() > 1 || placement_->learner;
  return gains && use.access == Access::write && !placement_->destinations.empty() &&
         placement_->destinations.of(use.storage) == &host_memory() && !share_.device->is_host() &&
         !share_.streamed && is_dense(use.layout) && use.storage->is_contiguous() &&
         !overwrites_input(*step_);
}

Index ShareRun::fetch(Storage::Sources sources) {
  Index moved = 0;
  for (const Use& use : step_->uses) {
    if (use.storage == nullptr || share_.rows.empty() || use.access == Access::accumulate ||
        !use.needs_old_bytes())
      continue;
    moved += use.storage->fetch(passes_through(use) ? host_memory() : memory(),
                                use.bytes(share_.rows), sources);
  }
  progress_.bytes_moved += moved;
  return moved;
}

void ShareRun::fetch_from_devices() {
  memory().require_alive();
  if (is_timed_for_journal() && lacks_inputs()) {
    moments_ = std::make_shared<Moments>();
    await_inputs();
  }
  note(&Moments::before_exchange);
  fetch(Storage::Sources::devices_only);
  note(&Moments::after_exchange);
}

bool ShareRun::lacks_inputs() const {
  return std::ranges::any_of(step_->uses, [&](const Use& use) {
    if (use.storage == nullptr || !use.reads()) return false;
    const Range bytes = use.bytes(share_.rows);
    return use.storage->valid_bytes(memory(), bytes) < bytes.size();
  });
}

bool ShareRun::keeps_its_thread() const {
  return share_.device->kind() == DeviceKind::cpu || share_.streamed || step_->task->is_foreign() ||
         !placement_->destinations.empty() || lacks_inputs();
}

SmallVector<Argument, 6> ShareRun::arrange_arguments() {
  SmallVector<Argument, 6> arguments;
  for (const Use& use : step_->uses) {
    Argument& argument = arguments.emplace_back(&use.layout, Location());
    if (use.storage == nullptr || share_.rows.empty() || passes_through(use)) continue;
    if (use.access != Access::accumulate) {
      argument = use.storage->argument(memory(), use.layout, use.bytes(share_.rows));
      continue;
    }
    partials_.push_back(memory().allocate(byte_range(use.layout).size()));
    argument.origin = origin_of_partial(partials_.back(), use);
    const Layout elements = flat(use);
    clear_elements(*share_.device, {&elements, argument.origin});
  }
  return arguments;
}

void ShareRun::note(std::unique_ptr<Moment> Moments::* moment) {
  if (moments_) (*moments_).*moment = share_.device->now();
}

bool ShareRun::is_timed_for_journal() {
  if (interest_ == Interest::large_copies && step_->cost.bytes >= MiB &&
      (share_.streamed || !placement_->destinations.empty() || lacks_inputs())) {
    interest_ = Interest::times;
  }
  return interest_ >= Interest::times;
}

// The host would wait for the work that makes its inputs anyway, and that is no part of a copy.
void ShareRun::await_inputs() const {
  for (const Use& use : step_->uses) {
    if (!share_.device->is_host() || use.storage == nullptr || !use.reads()) continue;
    for (Memory* source : use.storage->memories()) source->examine();
  }
}

void ShareRun::count_traffic(Index bytes) {
  if (!sample_ || sample_->scouting) return;
  Device& device = *share_.device;
  sample_->traffic_seconds +=
      (device.is_host() ? placement_->link_to_host : device.speeds().link).seconds(bytes);
}

void ShareRun::start_timing() {
  const bool teaches = placement_->learner && !share_.rows.empty();
  if (!teaches && !is_timed_for_journal()) return;
  if (!moments_) moments_ = std::make_shared<Moments>();
  if (teaches) {
    sample_ = {.device = share_.device,
               .company = placement_->company,
               .streamed = share_.streamed,
               .scouting = placement_->scouting,
               .amount = step_->part_of_work(share_.rows) * step_->cost.amount(),
               .moments = moments_};
  }
  if (!share_.streamed && !lacks_inputs()) return;
  await_inputs();
  note(&Moments::before_fetch);
}

void ShareRun::deliver() {
  Index delivered = 0;
  for (const Use& use : step_->uses) {
    if (share_.rows.empty() || !is_delivered(use)) continue;
    const Range bytes = use.bytes(share_.rows);
    copy_bytes(use.storage->origin(host_memory()) + bytes.begin,
               use.storage->origin(memory()) + bytes.begin, bytes.size());
    delivered += bytes.size();
  }
  if (delivered == 0) return;
  progress_.bytes_moved += delivered;
  count_traffic(delivered);
  note(&Moments::after_delivery);
}

void ShareRun::launch(std::span<const Argument> arguments, Team* team) {
  if (interest_ == Interest::indices)
    has_orderly_indices_ = has_orderly_indices(*step_, arguments, share_.rows);
  const Preparation before = Preparation::so_far();
  note(&Moments::start);
  try {
    may_have_written_ = true;
    share_.device->run(*step_->task, {*share_.device, arguments, share_.rows, team});
  } catch (const NoRoomToStart&) {
    may_have_written_ = false;
    throw;
  }
  note(&Moments::end);
  progress_.preparation = Preparation::so_far() - before;
}

void ShareRun::run(Team* team) {
  memory().require_alive();
  start_timing();
  count_traffic(fetch(Storage::Sources::any));
  const SmallVector<Argument, 6> arguments = arrange_arguments();
  if (share_.streamed) {
    const Index before = progress_.bytes_moved;
    stream(*step_, share_, arguments, progress_);
    count_traffic(progress_.bytes_moved - before);
    note(&Moments::after_delivery);
  } else {
    launch(arguments, team);
    if (!placement_->destinations.empty()) deliver();
  }
  if (team != nullptr) progress_.bytes_moved += team->bytes_received();
}

void ShareRun::commit() {
  const Buffer* partial = partials_.begin();
  for (const Use& use : step_->uses) {
    if (use.storage == nullptr || !use.writes() || share_.rows.empty()) continue;
    const Range bytes = use.bytes(share_.rows);
    if (use.access == Access::accumulate) {
      progress_.bytes_moved += use.storage->fetch(memory(), bytes, Storage::Sources::any);
      const Layout elements = flat(use);
      add_elements(*share_.device, {&elements, use.storage->origin(memory())},
                   {&elements, origin_of_partial(*partial++, use)});
    }
    use.storage->commit(passes_through(use) ? host_memory() : memory(), bytes,
                        /*also_on_host=*/is_delivered(use));
  }
  if (!sample_) return;
  sample_->preparing_seconds = progress_.preparation.seconds;
  placement_->learner->add(std::move(*sample_));
}

bool ShareRun::can_be_taken_over() const {
  if (!overwrites_input(*step_)) return true;
  if (!share_.streamed) return !may_have_written_ || memory().is_lost();
  // The partial sums of the rows that are done go with the share.
  return !progress_.is_torn && (partials_.empty() || progress_.rows_done.empty());
}

RangeSet ShareRun::give_up() {
  RangeSet left(share_.rows);
  if (!partials_.empty()) return left;
  for (const Range done : progress_.rows_done) {
    left.remove(done);
    for (const Use& use : step_->uses) {
      if (use.storage != nullptr && use.writes())
        use.storage->commit(host_memory(), use.bytes(done), /*also_on_host=*/false);
    }
  }
  return left;
}

Outcome ShareRun::outcome() const {
  return {share_, progress_.bytes_moved, progress_.preparation,
          interest_ >= Interest::times ? moments_ : nullptr, has_orderly_indices_};
}

}  // namespace abreast::detail
