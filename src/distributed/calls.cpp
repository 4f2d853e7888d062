#include "distributed/calls.h"

#include <algorithm>
#include <ranges>

#include "abreast/elementwise.h"
#include "devices/op_table.h"
#include "graph/build.h"

namespace abreast::detail {
namespace {

[[noreturn]] void refuse(const Node& node, std::string_view what) {
  fail(Error::Kind::value,
       "{}: {} has no form for arrays that span ranks. Have all ranks call distributed.replicate, "
       "or work on distributed.local_rows",
       name_of(node), what);
}

bool spans(const Port& port) { return spans_ranks(port.view); }

bool is_all_of_storage(const View& view) {
  return distinct_size(view) * itemsize(view.dtype) == view.storage->bytes();
}

/// A few elements of a larger array, such as `x[0]`, cost less to give to all than to keep apart.
bool reads_a_little(const Port& port) {
  return spans(port) && !port.writes() && distinct_size(port.view) < least_spanning_size &&
         !is_all_of_storage(port.view);
}

void give_to_all(Port& port, const Node& node) {
  port.view = Spread::of(port.view)->whole(port.view, call_on(name_of(node), port.view));
}

bool starts_large_array(const Node& node) {
  const View& output = node.ports[0].view;
  return node.is_elementwise() && is_unwritten(output) &&
         output.storage->bytes() >= least_spanning_size * itemsize(output.dtype);
}

void turn_around(Node& node, std::size_t axis) {
  for (Port& port : node.ports) {
    if (port.kind == Port::Kind::constant) continue;
    port.view.offset += (port.view.shape[axis] - 1) * port.view.strides[axis];
    port.view.strides[axis] = -port.view.strides[axis];
  }
}

/// Where the output lies, or else where an input does.
Cuts indices_for(const Ranks& ranks, const Node& node, std::size_t axis, Index extent) {
  for (const Port& port : node.ports) {
    if (port.writes() && spans(port)) return Spread::of(port.view)->owners_of(port.view, axis);
  }
  for (const Port& port : node.ports) {
    if (spans(port) && port.view.shape[axis] == extent && outermost_axis(port.view) == axis)
      return Spread::of(port.view)->indices_of(port.view, axis);
  }
  return cuts_by_shares(extent, ranks.terms().shares);
}

/// Has all outputs span the ranks. One that is written in parts, as by `concat`, is cut as a whole.
void place_outputs(const std::shared_ptr<Ranks>& ranks, const Node& node, std::size_t axis) {
  for (const Port& port : node.ports) {
    if (!port.writes() || spans(port)) continue;
    const View& view = port.view;
    if (TrackedStorage::of(view).has_exposures()) refuse(node, "a write to shared memory");
    if (is_all_of_storage(view)) {
      Spread::attach(ranks, view, axis, indices_for(*ranks, node, axis, view.shape[axis]));
      continue;
    }
    const Index step = std::max<Index>(view.strides[axis], 1);
    const Index rows = view.storage->bytes() / itemsize(view.dtype) / step;
    Spread::attach(ranks, {{view.dtype, 0, {rows, step}, {step, 1}}, view.storage}, 0,
                   cuts_by_shares(rows, ranks->terms().shares));
  }
}

void record_elementwise(const std::shared_ptr<Ranks>& ranks, Node node) {
  if (node.ports[0].view.rank() == 0) {
    for (Port& port : node.ports) {
      if (port.kind != Port::Kind::constant) prepend_axis(port.view, 1, 1);
    }
  }
  const View& output = node.ports[0].view;
  const std::size_t axis = outermost_axis(output).value_or(0);
  if (output.strides[axis] < 0) turn_around(node, axis);
  for (const Port& port : std::views::drop(node.ports, 1)) {
    if (!spans(port)) continue;
    const bool is_looked_up = port.view.rank() > output.rank();
    if (is_looked_up && outermost_axis(port.view) != axis) refuse(node, "a look-up of any element");
  }
  record_by_parts(ranks, std::move(node), axis);
}

void record_task(const std::shared_ptr<Ranks>& ranks, Node node) {
  if (node.task->is_foreign()) refuse(node, "a custom kernel");
  for (Port& port : node.ports) {
    const View& view = port.view;
    if (reads_a_little(port) && outermost_axis(view) != 0) give_to_all(port, node);
    if (!spans(port) && !port.writes()) continue;
    if (outermost_axis(view) != 0 || (port.writes() && view.strides[0] < 0) ||
        !have_separate_rows(view, view))
      refuse(node, "work along the axis that is cut");
  }
  record_by_parts(ranks, std::move(node), 0);
}

void record_gram(const std::shared_ptr<Ranks>& ranks, Node node) {
  const Cuts indices =
      rounded(indices_for(*ranks, node, 0, node.domain().shape[0]), Kernel::gram_block);
  const Cuts blocks = blocks_of(indices, Kernel::gram_block);
  for (Port& port : std::views::drop(node.ports, 1))
    port.view = part_for_rank(*ranks, port.view, 0, indices, "regress");
  View& output = node.ports[0].view;
  Spread::attach(ranks, output, 0, blocks);
  output = Spread::of(output)->part_to_write(output, 0, blocks, "regress");
  if (output.size() > 0) Queue::of_this_thread().record(std::move(node));
}

void scale(Cost& cost, double factor) {
  for (double* amount : {&cost.bytes, &cost.float32_operations, &cost.float64_operations,
                         &cost.counted_operations, &cost.gathered_bytes, &cost.scattered_elements})
    *amount *= factor;
}

}  // namespace

std::string name_of(const Node& node) {
  switch (node.kind) {
    case Node::Kind::map:
      return std::string(node.op == Op::positive ? "copy" : info(node.op).name);
    case Node::Kind::reduce:
      return node.op == Op::add        ? "sum"
             : node.op == Op::multiply ? "prod"
                                       : std::string(info(node.op).name);
    case Node::Kind::gather:
      return "indexing";
    case Node::Kind::scatter:
      return "assign";
    case Node::Kind::routine:
      return node.routine->name;
    case Node::Kind::gram:
      return "regress";
    case Node::Kind::call:
      break;
  }
  return node.task->name();
}

void record_by_parts(const std::shared_ptr<Ranks>& ranks, Node node, std::size_t axis) {
  const std::string name = name_of(node);
  place_outputs(ranks, node, axis);
  const View output = std::ranges::find_if(node.ports, &Port::writes)->view;
  const Cuts indices = indices_for(*ranks, node, axis, output.shape[axis]);
  const Range own = indices[ranks->rank()];
  // A write may move the cuts of what is also read.
  for (Port& port : node.ports) {
    if (!port.writes()) continue;
    const std::shared_ptr<Spread> spread = Spread::of(port.view);
    TrackedStorage::of(port.view).set_stand_in(spread);  // for its version
    port.view = spread->part_to_write(port.view, axis, indices, call_on(name, port.view));
  }
  for (Port& port : node.ports) {
    if (!port.writes() && port.kind != Port::Kind::constant)
      port.view = part_for_rank(*ranks, port.view, axis, indices, call_on(name, port.view));
  }
  if (own.empty()) return;
  if (node.kind == Node::Kind::scatter) {
    View& offsets = node.ports[1].view;
    offsets = (Array(std::move(offsets)) - own.begin * output.strides[axis]).view();
  }
  scale(node.cost, static_cast<double>(own.size()) / static_cast<double>(output.shape[axis]));
  Queue::of_this_thread().record(std::move(node));
}

void record_across(const std::shared_ptr<Ranks>& ranks, Node node) {
  for (const Port& port : node.ports) {
    // Ranks with no part of the call must have a hand in that too.
    if (const auto other = stand_in_of(port.view);
        other && !spans(port) && port.access != Access::write)
      other->give_values();
    if (spans(port) && Spread::of(port.view)->ranks() != ranks)
      fail(Error::Kind::value, "{}: the arrays come from different joins", name_of(node));
  }
  const bool is_custom = node.task && node.task->is_foreign();
  const auto is_at_hand = [](const Port& port) { return !spans(port) || reads_a_little(port); };
  if (std::ranges::all_of(node.ports, is_at_hand) && !is_custom) {
    for (Port& port : node.ports) {
      if (spans(port)) give_to_all(port, node);
    }
    if (!starts_large_array(node)) return Queue::of_this_thread().record(std::move(node));
  }
  if (node.is_elementwise()) return record_elementwise(ranks, std::move(node));
  if (node.kind == Node::Kind::reduce) return record_reduction_across(ranks, std::move(node));
  if (node.kind == Node::Kind::gram) return record_gram(ranks, std::move(node));
  if (node.kind == Node::Kind::call) return record_task(ranks, std::move(node));
  if (!node.scatter.by_rows) refuse(node, "a write through indices");
  record_by_parts(ranks, std::move(node), 0);
}

}  // namespace abreast::detail
