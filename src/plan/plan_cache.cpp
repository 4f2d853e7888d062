#include "plan/plan_cache.h"

#include <algorithm>
#include <bit>

namespace abreast::detail {
namespace {

constexpr std::size_t most_nodes = 32;

template <class... Small>
Index packed(Small... values) {
  static_assert(sizeof...(values) < sizeof(Index) && ((sizeof(values) == 1) && ...));
  Index word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(values)), ...);
  return word;
}

}  // namespace

bool PlanCache::Form::operator==(const Form& other) const {
  return words == other.words &&
         std::ranges::equal(tasks, other.tasks,
                            [](const auto& a, const auto& b) { return a->batches_with(*b); });
}

bool PlanCache::describe(std::span<const Node> nodes, const DeviceList& devices) {
  std::size_t most_words = 1;
  for (const Node& node : nodes) {
    if (node.task && !node.task->batches_with(*node.task)) return false;
    for (const Port& port : node.ports) most_words += 7 + 2 * port.view.rank();
  }
  form_.words.resize(most_words);
  form_.tasks.clear();
  storages_.clear();
  outside_references_.clear();

  Index* word = form_.words.data();
  Fingerprint list;
  devices.describe(list);
  *word++ = std::bit_cast<Index>(list.value());
  for (const Node& node : nodes) {
    if (node.task) form_.tasks.push_back(node.task);
    const auto [adds, any_order, by_rows] = node.scatter;
    *word++ = packed(node.kind, node.op, node.computed, adds, any_order, by_rows);
    *word++ = std::ssize(node.ports);
    for (const auto& [view, access, kind, constant] : node.ports) {
      *word++ = packed(view.dtype, access, kind) | static_cast<Index>(view.rank() << 32);
      if (kind == Port::Kind::constant) {
        for (const std::uint64_t bits : constant) *word++ = std::bit_cast<Index>(bits);
        continue;
      }
      *word++ = view.offset;
      for (std::size_t axis = 0; axis < view.rank(); ++axis) {
        *word++ = view.shape[axis];
        *word++ = view.strides[axis];
      }
      if (!view.storage) continue;
      const Index number = std::ranges::find(storages_, view.storage.get()) - storages_.begin();
      if (number == std::ssize(storages_)) {
        storages_.push_back(view.storage.get());
        outside_references_.push_back(view.storage.use_count());
      }
      --outside_references_[number];
      *word++ = number;
    }
  }
  for (const long references : outside_references_) *word++ = references == 0 ? 1 : 0;
  form_.words.resize(word - form_.words.data());
  return true;
}

PlanCache::Entry PlanCache::make_entry(std::span<const Node> nodes,
                                       const DeviceList& devices) const {
  // Another thread may drop an array now, and the plan must not take it for dead if the form does
  // not.
  std::vector<std::shared_ptr<Storage>> kept;
  for (const Node& node : nodes) {
    for (const Port& port : node.ports) {
      const auto found = std::ranges::find(storages_, port.view.storage.get());
      if (found == storages_.end() || outside_references_[found - storages_.begin()] == 0) continue;
      kept.push_back(port.view.storage);
    }
  }
  Entry entry = {make_plan(nodes, devices), {}};
  for (Step& step : entry.plan.steps) {
    for (Use& use : step.uses) {
      const auto found = std::ranges::find(storages_, use.storage);
      if (found != storages_.end())
        entry.storage_numbers.emplace_back(&use, found - storages_.begin());
    }
  }
  return entry;
}

const Plan* PlanCache::find_or_make(std::span<const Node> nodes, const DeviceList& devices) {
  if (nodes.size() > most_nodes || !describe(nodes, devices)) return nullptr;
  const Entry& entry = entries_.find_or_make(form_, [&] { return make_entry(nodes, devices); });
  for (const auto& [use, number] : entry.storage_numbers) use->storage = storages_[number];
  return &entry.plan;
}

}  // namespace abreast::detail
