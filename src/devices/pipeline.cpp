#include "devices/pipeline.h"

#include <algorithm>
#include <utility>

#include "devices/batch.h"
#include "support/layout.h"

namespace abreast::detail {

Pipeline::Pipeline(std::vector<Stage> stages, SmallVector<Layout, 2> scratch)
    : stages_(std::move(stages)), scratch_(std::move(scratch)) {
  for (const Stage& stage : stages_) {
    if (stage.task->merging() == Merging::carries) carrier_ = stage.task.get();
  }
}

std::string Pipeline::name() const {
  std::string text;
  for (const Stage& stage : stages_) {
    const std::string name = stage.task->name();
    // The steps of a long reduction are one to the reader.
    if (text.ends_with(name) && stage.own_rows > 0 && stage.task->merging() == Merging::never)
      continue;
    text += (text.empty() ? "" : " > ") + name;
  }
  return text;
}

void Pipeline::describe(Fingerprint& form) const {
  for (const Stage& stage : stages_) stage.task->identify(form);
}

bool Pipeline::has_form_of(const Task& other) const {
  const auto* pipeline = dynamic_cast<const Pipeline*>(&other);
  return pipeline != nullptr &&
         std::ranges::equal(stages_, pipeline->stages_, [](const Stage& a, const Stage& b) {
           return a.own_rows == b.own_rows && a.operands == b.operands &&
                  a.task->has_form_of(*b.task);
         });
}

Index Pipeline::rows_of_chunk(Device& device) const {
  Index row_bytes = 1;
  for (const Layout& layout : scratch_) row_bytes += byte_range(layout, {0, 1}).size();
  const Index room = std::min(device.described_speeds().chunk_bytes,
                              device.memory().capacity() / 16 / device.workers());
  return std::max<Index>(room / row_bytes, 1);
}

SmallVector<Argument, 6> Pipeline::arguments_of(const Stage& stage, const Launch& launch,
                                                const Buffers& buffers) const {
  SmallVector<Argument, 6> arguments;
  for (const auto& [layout, array, is_scratch, writes] : stage.operands) {
    arguments.push_back(
        {&layout,
         is_scratch
             ? buffers[array].start() + -byte_range(scratch_[array], launch.rows).begin
             : Location{launch.arguments[array].origin.memory, launch.arguments[array].address()},
         nullptr, is_scratch && is_dense(layout)});
  }
  return arguments;
}

void Pipeline::run(const Launch& launch) const {
  if (carrier_ != nullptr && carrier_->try_to_carry(*this, launch, {})) return;
  std::atomic<bool> has_written = false;
  try {
    run_in_chunks(launch, has_written);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::memory) throw;
    if (has_written) throw Error(error);
    throw NoRoomToStart(error);
  }
}

void Pipeline::run_in_chunks(const Launch& launch, std::atomic<bool>& has_written) const {
  Device& device = launch.device;
  const Index chunks = divide_up(launch.rows.size(), rows_of_chunk(device));
  const Index length = divide_up(launch.rows.size(), chunks);  // a short last one would run badly
  // With few chunks it is better that all threads work on each.
  const Index workers = chunks >= Index{2} * device.workers() ? device.workers() : 1;
  SmallVector<Buffers, 1> buffers;
  while (std::ssize(buffers) < workers) {
    Buffers& own = buffers.emplace_back();
    for (const Layout& layout : scratch_) {
      own.push_back(device.memory().allocate(byte_range(layout, {0, length}).size()));
    }
  }
  std::atomic<Index> next = 0;
  device.for_each(workers, [&](Index worker) {
    for (Index chunk = next++; chunk < chunks; chunk = next++) {
      const Launch part = {device, launch.arguments, launch.rows.piece(chunk, length)};
      for (const Stage& stage : stages_) {
        for (const Operand& operand : stage.operands) {
          if (operand.writes && !operand.is_scratch && !has_written) has_written = true;
        }
        stage.task->run(
            {device, arguments_of(stage, part, buffers[worker]), stage.rows(part.rows)});
      }
    }
  });
}

// The threads of a CPU do better by taking a member through all stages while it is in the cache.
bool Pipeline::try_to_run_together(const Launch& first, const Members& members) const {
  if (carrier_ != nullptr && carrier_->try_to_carry(*this, first, members)) return true;
  const Index length = rows_of_chunk(first.device) / first.rows.size();
  if (first.device.kind() == DeviceKind::cpu || length < 2) return false;
  const std::size_t arguments = first.arguments.size();
  try {
    for (Index chunk = 0; chunk * length < members.size(); ++chunk) {
      const Range some = Range{0, members.size()}.piece(chunk, length);
      run_stage_by_stage(
          first, {members.tasks.subspan(some.begin, some.size()),
                  members.addresses.subspan(some.begin * arguments, some.size() * arguments)});
    }
  } catch (const NoRoomToStart& error) {
    throw Error(error);
  }
  return true;
}

void Pipeline::run_stage_by_stage(const Launch& first, const Members& members) const {
  Buffers buffers;
  Shape spacing;
  for (const Layout& layout : scratch_) {
    spacing.push_back(round_up(byte_range(layout).size(), 16));
    buffers.push_back(first.device.memory().allocate(members.size() * spacing.back()));
  }
  for (std::size_t position = 0; position < stages_.size(); ++position) {
    const Stage& stage = stages_[position];
    const SmallVector<Argument, 6> like = arguments_of(stage, first, buffers);
    std::vector<std::shared_ptr<const Task>> tasks;
    std::vector<Address> addresses;
    for (Index member = 0; member < members.size(); ++member) {
      tasks.push_back(static_cast<const Pipeline&>(*members.tasks[member]).stages_[position].task);
      for (std::size_t i = 0; i < like.size(); ++i) {
        const std::size_t array = stage.operands[i].array;
        addresses.push_back(like[i].address() + (stage.operands[i].is_scratch
                                                     ? member * spacing[array]
                                                     : members.addresses_of(member)[array] -
                                                           first.arguments[array].address()));
      }
    }
    run_members({first.device, like, stage.rows(first.rows)}, {tasks, addresses});
  }
}

}  // namespace abreast::detail
