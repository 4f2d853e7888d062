#include "graph/exposure.h"

#include "schedule/execute.h"
#include "support/fork.h"

namespace abreast::detail {

Device* only_device_for(const Node& node) {
  for (const Port& port : node.ports) {
    if (!port.writes() || !is_exposed(port.view)) continue;
    if (node.kind != Node::Kind::scatter && is_dense(port.view)) continue;
    auto* gpu = dynamic_cast<Device*>(TrackedStorage::of(port.view).exposure().home);
    return gpu != nullptr ? gpu : &default_cpu();
  }
  return nullptr;
}

void await_foreign_work(const View& view) {
  if (!view.storage || !is_exposed(view)) return;
  const auto [home, bytes, stream] = TrackedStorage::of(view).exposure();
  if (home != nullptr) home->await_foreign_work(stream);
}

void hand_back(const View& view, Journal* journal) {
  if (!view.storage || !TrackedStorage::of(view).has_exposures()) return;
  const auto [home, shared, stream] = TrackedStorage::of(view).exposure();
  const Range bytes = shared.intersection(byte_range(view));
  if (bytes.empty()) return;
  const PostponeFork no_fork;
  visit_in(*home, *view.storage, bytes, Access::update, journal, [](std::byte*) {});
  home->hand_over(stream);
}

}  // namespace abreast::detail
