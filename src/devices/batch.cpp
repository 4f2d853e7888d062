#include "devices/batch.h"

#include "support/units.h"

namespace abreast::detail {
namespace {

SmallVector<Argument, 6> moved_to(std::span<const Argument> arguments,
                                  std::span<const Address> addresses) {
  SmallVector<Argument, 6> moved(arguments.begin(), arguments.end());
  for (std::size_t i = 0; i < moved.size(); ++i) {
    if (moved[i].origin.memory != nullptr)
      moved[i].origin.address += addresses[i] - moved[i].address();
  }
  return moved;
}

}  // namespace

void run_members(const Launch& like, const Members& members) {
  Device& device = like.device;
  const auto with_launch_of = [&](Index member, auto action) {
    const auto arguments = moved_to(like.arguments, members.addresses_of(member));
    return action(*members.tasks[member], Launch{device, arguments, like.rows});
  };
  const auto run_all = [&](const Task& task, const Launch& first) {
    return task.try_to_run_together(first, members);
  };
  if (members.size() > 1 && with_launch_of(0, run_all)) return;

  std::atomic<bool> has_written = false;
  const auto run_some = [&](Range some) {
    for (Index member = some.begin; member < some.end; ++member) {
      with_launch_of(member, [](const Task& task, const Launch& launch) { task.run(launch); });
      if (!has_written) has_written = true;
    }
  };
  try {
    // With few members it is better that all threads work on each.
    if (members.size() < Index{2} * device.workers()) return run_some({0, members.size()});
    const Layout& last = *like.arguments.back().layout;
    for_each_piece(device, {0, members.size()}, divide_up(16 * KiB, last.size() + KiB), run_some);
  } catch (const NoRoomToStart& error) {
    if (has_written || device.workers() > 1) throw Error(error);
    throw;
  }
}

void Batch::run(const Launch& launch) const {
  std::vector<Address> addresses;
  addresses.reserve(launch.rows.size() * layouts_.size());
  for (Index row = launch.rows.begin; row < launch.rows.end; ++row) {
    for (const Argument& argument : launch.arguments) {
      const Layout& layout = *argument.layout;
      addresses.push_back(argument.rows_apart != nullptr
                              ? argument.rows_apart[row] + layout.offset * itemsize(layout.dtype)
                              : argument.address(row * layout.strides[0]));
    }
  }
  SmallVector<Argument, 6> like;
  for (const Layout& layout : layouts_)
    like.push_back({&layout, launch.arguments[like.size()].origin});
  run_members({launch.device, like, {0, rows_}},
              {std::span(members_).subspan(launch.rows.begin, launch.rows.size()), addresses});
}

void Batch::describe(Fingerprint& form) const { members_[0]->identify(form); }

}  // namespace abreast::detail
