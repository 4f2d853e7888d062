#include "fft/roll.h"

#include <vector>

#include "devices/batch.h"
#include "devices/kernel.h"
#include "support/layout.h"

namespace abreast::detail {
namespace {

/// Calls `copy` with a launch for each block that moves as one.
void for_each_block(const Roll& roll, const Launch& launch, FunctionRef<void(const Launch&)> copy) {
  const Argument& input = launch.arguments[0];
  const Argument& output = launch.arguments[1];
  Shape shifts;
  for (std::size_t later = input.layout->rank(); later-- > 0;) shifts.push_back(roll.shift(later));
  for_each_rolled_block(
      *output.layout, *input.layout, shifts, [&](const Layout& to, const Layout& from) {
        const Argument arguments[] = {{&from, input.origin}, {&to, output.origin}};
        copy({launch.device, arguments, launch.rows});
      });
}

}  // namespace

void Roll::run(const Launch& launch) const {
  const Task& copying = *copying_kernel(launch.arguments[0].layout->dtype);
  for_each_block(*this, launch, [&](const Launch& block) { copying.run(block); });
}

bool Roll::batches_with(const Task& other) const {
  const auto* roll = dynamic_cast<const Roll*>(&other);
  return roll != nullptr && shifts_ == roll->shifts_;
}

bool Roll::try_to_run_together(const Launch& first, const Members& members) const {
  if (first.device.kind() == DeviceKind::cpu) return false;
  const std::vector tasks(members.tasks.size(), copying_kernel(first.arguments[0].layout->dtype));
  for_each_block(*this, first, [&](const Launch& block) {
    std::vector<Address> addresses(members.addresses.begin(), members.addresses.end());
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      addresses[i] += block.arguments[i % 2].address() - first.arguments[i % 2].address();
    }
    run_members(block, {tasks, addresses});
  });
  return true;
}

}  // namespace abreast::detail
