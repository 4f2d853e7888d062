#include "graph/tape.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/embedding.h"
#include "graph/exposure.h"

namespace abreast::detail {
namespace {

using Kind = Error::Kind;

/// A loop inside a step is written out, and may not go on for ever.
constexpr std::size_t most_calls = 100'000;

thread_local Tape* open_tape = nullptr;

Node copying(View to, View from) {
  Node node = {.computed = to.dtype};
  node.ports.push_back({std::move(to), Access::write});
  node.ports.push_back({std::move(from)});
  return node;
}

/// A division by a power of two has the bits of a product, which is ten times as quick.
template <class T>
void avoid_division(Node& node) {
  if (node.kind != Node::Kind::map || node.op != Op::divide || node.computed != dtype_of<T>) return;
  Port& port = node.ports[2];
  if (port.kind != Port::Kind::constant) return;
  T divisor = 0;
  std::memcpy(&divisor, port.constant.data(), sizeof divisor);
  int exponent = 0;
  if (std::abs(std::frexp(divisor, &exponent)) != T(0.5) || std::abs(exponent) > 100) return;
  node.op = Op::multiply;
  port = constant_port(1 / divisor, node.computed, "divide");
}

}  // namespace

class Tape::Marker final : public StandIn {
 public:
  Tape& tape() const {
    if (open_tape != nullptr && open_tape->marker_.get() == this) return *open_tape;
    fail(Kind::value,
         "the array was made inside the step of a simulation, and has no values outside it or in "
         "another thread; return it as a part of the state");
  }

  bool take(Node& node) override {
    tape().take(node);
    return true;
  }
  void give_values() override {
    const Subject& subject = tape().subject_;
    fail(Kind::value,
         "{}: {} is recorded once, for {}, so its values cannot be read or branched on. Choose "
         "between values with Abreast's where(condition, a, b), and {}",
         subject.operation, subject.noun, subject.scope, subject.keeping);
  }
  bool is_traced() const override { return true; }
};

void Tape::open() {
  if (is_open()) {
    fail(Kind::value, "{}: a simulation cannot start inside {}", subject_.operation,
         open_tape->subject_.noun);
  }
  serial_ = ++TrackedStorage::tapes_begun;
  marker_ = std::make_shared<Marker>();
  open_tape = this;
}

bool Tape::is_open() { return open_tape != nullptr; }

Tape& Tape::of(const View& view) { return static_cast<Marker&>(*stand_in_of(view)).tape(); }

void Tape::close() {
  if (open_tape == this) open_tape = nullptr;
  copies_.clear();
}

void Tape::add_storage(const View& view) {
  numbers_[view.storage.get()] = storages_.size();
  storages_.push_back({view.storage});
  TrackedStorage::of(view).set_stand_in(marker_);
}

std::optional<std::size_t> Tape::number_of(const View& view) const {
  const auto found = numbers_.find(view.storage.get());
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

Array Tape::add_input(const Shape& shape, DType dtype) {
  View view = new_view(shape, dtype, axis_order(shape.size()), subject_.operation);
  add_storage(view);
  storages_.back().is_taken = true;
  return Array(std::move(view));
}

Array Tape::add_output(const Array& x) {
  const std::optional<std::size_t> number = number_of(x.view());
  if (number && is_whole(x.view()) && !std::exchange(storages_[*number].is_taken, true)) return x;
  const Array result = add_input(x.shape(), x.dtype());
  assign(result, x);
  return result;
}

View Tape::kept_copy(const View& view) {
  if (is_exposed(view)) return snapshot(view);
  const Range bytes = byte_range(view);
  std::shared_ptr<Storage>& known =
      copies_[{view.storage, TrackedStorage::of(view).version(), bytes.begin, bytes.end}];
  if (!known) known = snapshot(view).storage;
  View result = {view, known};
  result.offset -= bytes.begin / itemsize(view.dtype);
  return result;
}

// An array that the step has made starts afresh at each step, as it would in a plain loop.
void Tape::adopt(const Port& written) {
  const View& view = written.view;
  const TrackedStorage& storage = TrackedStorage::of(view);
  if (storage.tapes_at_birth() < serial_ || storage.has_exposures()) {
    fail(Kind::value, "{}: {} cannot write to an array from outside it; {}", subject_.operation,
         subject_.noun, subject_.returning);
  }
  if ((!is_unwritten(view) || spans_ranks(view)) &&
      !(written.access == Access::write && is_whole(view))) {
    const View all = {{view.dtype, 0, {storage.bytes() / itemsize(view.dtype)}, {1}}, view.storage};
    nodes_.push_back(copying(all, snapshot(all)));
  }
  add_storage(view);
}

void Tape::take(Node& node) {
  if (nodes_.size() >= most_calls)
    fail(Kind::value, "{}: {} may have at most {} operations", subject_.operation, subject_.noun,
         most_calls);
  for (Port& port : node.ports) {
    if (is_traced(port.view)) {
      of(port.view);
    } else if (port.view.storage && !port.writes()) {
      const bool is_table = node.routine != nullptr && node.routine->has_table() &&
                            &port == &node.ports[1];  // which never changes
      const bool is_looked_up = node.kind == Node::Kind::gather && &port == &node.ports[1];
      if (!is_table && !is_looked_up && !is_parameter(port.view))
        groups_read_ = std::gcd(groups_read_, groups_of(port.view));
      if (!is_table) port.view = kept_copy(port.view);
    }
  }
  for (const Port& port : node.ports) {
    if (!port.writes()) continue;
    if (!number_of(port.view)) adopt(port);
    storages_[number_of_traced(port.view)].is_written = true;
  }
  avoid_division<float>(node);
  avoid_division<double>(node);
  nodes_.push_back(std::move(node));
}

std::vector<const Node*> Tape::calls_for(std::span<const Array> outputs) const {
  std::vector<bool> is_needed(storages_.size());
  const auto need = [&](const View& view) {
    if (const auto number = number_of(view)) is_needed[*number] = true;
  };
  for (const Array& output : outputs) need(output.view());
  std::vector<const Node*> calls;
  for (const Node& node : std::views::reverse(nodes_)) {
    const auto writes_needed = [&](const Port& port) {
      return port.writes() && is_needed[number_of_traced(port.view)];
    };
    if (std::ranges::none_of(node.ports, writes_needed)) continue;
    calls.push_back(&node);
    for (const Port& port : node.ports) need(port.view);
  }
  std::ranges::reverse(calls);
  return calls;
}

Tape::Replay::Replay(const Tape& tape, std::span<const Array> inputs,
                     std::span<const Array> outputs)
    : tape_(tape), calls_(tape.calls_for(outputs)), uses_(tape.storage_count()) {
  const auto use = [&](const View& view) {
    if (const auto number = numbers_.emplace_back(tape.number_of(view))) ++uses_[*number];
  };
  for (const Node* call : calls_) {
    for (const Port& port : call->ports) use(port.view);
  }
  for (const Array& output : outputs) use(outputs_.emplace_back(output.view()));
  for (const Array& input : inputs) inputs_.push_back(tape.number_of_traced(input.view()));
}

std::vector<Array> Tape::Replay::operator()(std::vector<Operand> values) const {
  struct Value {
    int uses_left;
    std::shared_ptr<Storage> storage = nullptr;
    std::optional<Scalar> number = std::nullopt;
  };
  std::vector<Value> now(uses_.begin(), uses_.end());
  auto number = numbers_.begin();
  const auto next_value = [&] {
    const std::optional<std::size_t> own = *number++;
    return own ? &now[*own] : nullptr;
  };
  for (auto [input, given] : std::views::zip(inputs_, values)) {
    Value& value = now[input];
    if (value.uses_left == 0) continue;
    if (given.array() == nullptr) {
      value.number = *given.scalar();
    } else {
      const bool is_written = tape_.storages_[input].is_written;
      value.storage = (is_written ? copy(*given.array()) : *given.array()).view().storage;
    }
  }
  values.clear();

  // Each array is let go at its last use, so that it need not be stored.
  const auto redirect = [&](View& view, Value& value) {
    if (!value.storage) {
      value.storage = value.number ? full({}, *value.number, view.dtype).view().storage
                                   : TrackedStorage::make(view.storage->bytes());
    }
    view.storage = --value.uses_left == 0 ? std::move(value.storage) : value.storage;
  };
  for (const Node* call : calls_) {
    Node node = *call;
    const bool takes_numbers = node.kind == Node::Kind::map || node.kind == Node::Kind::routine;
    for (Port& port : node.ports) {
      Value* value = next_value();
      if (value == nullptr) continue;
      if (value->number && takes_numbers) {
        port = constant_port(*value->number, port.view.dtype, tape_.subject_.operation);
      } else {
        redirect(port.view, *value);
      }
    }
    Queue::of_this_thread().record(std::move(node));
  }
  std::vector<Array> results;
  for (View view : outputs_) {
    redirect(view, *next_value());
    results.emplace_back(std::move(view));
  }
  return results;
}

}  // namespace abreast::detail

bool abreast::is_traced(const Array& x) { return detail::is_traced(x.view()); }
