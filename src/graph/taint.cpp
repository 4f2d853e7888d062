#include "graph/taint.h"

#include <ranges>
#include <unordered_map>

#include "support/layout.h"

namespace abreast::detail {
namespace {

std::shared_ptr<Failure> unwritten(std::shared_ptr<Failure> mark) {
  return mark && mark->leaves_unwritten() ? std::move(mark) : nullptr;
}

/// The writes of the nodes so far, to storages that have any taint.
class Writes {
 public:
  std::shared_ptr<Failure> taint_of(const View& view) const {
    TrackedStorage& storage = TrackedStorage::of(view);
    const auto found = by_storage_.find(&storage);
    if (found == by_storage_.end()) return unwritten(storage.failure_in(view));
    RangeSet open = exact_bytes(view).value_or(RangeSet(byte_range(view)));
    for (const auto& [written, taint] : std::views::reverse(found->second)) {
      if (!may_overlap(*written, view)) continue;
      if (taint && open.overlaps(byte_range(*written))) return taint;
      if (taint) continue;
      for (const Range run : exact_bytes(*written).value_or(RangeSet())) open.remove(run);
      if (open.empty() || covers(*written, view)) return nullptr;
    }
    if (!unwritten(storage.failure_in(view))) return nullptr;
    for (const Range run : open) {
      if (auto mark = unwritten(storage.failure_in({DType::uint8, run.begin, {run.size()}, {1}})))
        return mark;
    }
    return nullptr;
  }

  void add(const View& view, const std::shared_ptr<Failure>& taint) {
    if (taint || TrackedStorage::of(view).has_marks() || by_storage_.contains(view.storage.get())) {
      by_storage_[view.storage.get()].emplace_back(&view, taint);
    }
  }

 private:
  std::unordered_map<const Storage*, std::vector<std::pair<const View*, std::shared_ptr<Failure>>>>
      by_storage_;
};

}  // namespace

Failures find_taint(std::span<const Node> nodes, const Failures& own) {
  Failures taints(nodes.size());
  Writes writes;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    for (const Port& port : nodes[id].ports) {
      if (!taints[id] && port.view.storage && port.access != Access::write)
        taints[id] = writes.taint_of(port.view);
    }
    for (const Port& port : nodes[id].ports) {
      if (port.writes()) writes.add(port.view, own.empty() || !own[id] ? taints[id] : own[id]);
    }
  }
  return taints;
}

}  // namespace abreast::detail
