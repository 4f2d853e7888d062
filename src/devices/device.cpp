#include "devices/device.h"

#include <stdexcept>

#include "devices/task.h"

namespace abreast::detail {

void Device::run(const Task& task, const Launch& launch) {
  // Partitions of a GPU share an address space, where a missing copy would otherwise go unseen.
  for (const Argument& argument : launch.arguments) {
    if (argument.origin.memory != nullptr && argument.origin.memory != &memory()) {
      throw std::logic_error(task.name() + " on " + name_ + " was given memory of " +
                             argument.origin.memory->name());
    }
  }
  memory().require_alive();
  task.run(launch);
}

void Device::for_each(Index count, FunctionRef<void(Index)> body) {
  for (Index i = 0; i < count; ++i) body(i);
}

void for_each_piece(Device& device, Range range, Index least, FunctionRef<void(Range)> body) {
  if (range.size() < 2 * least || device.workers() == 1) {
    if (!range.empty()) body(range);
    return;
  }
  // Several pieces for each thread even out a thread that starts late or is interrupted.
  const Index length = round_up(divide_up(range.size(), Index{8} * device.workers()), least);
  device.for_each(divide_up(range.size(), length), [&](Index i) { body(range.piece(i, length)); });
}

}  // namespace abreast::detail
