#include "montecarlo/loop_kernel.h"

#include <map>
#include <ranges>

#include "abreast/creation.h"
#include "plan/assembler.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;

class LoopBuilder final : public Assembler {
 public:
  using Values = std::vector<ValueId>;

  LoopBuilder(Cost& cost, Range paths, Index turns)
      : Assembler(cost, paths.size() * turns), paths_(paths) {}

  /// Before `begin`.
  ValueId carry(const Array& start) {
    const ValueId loaded =
        emit({.code = Code::load, .dtype = start.dtype(), .slot = add({start.view()})});
    return emit(
        {.code = Code::carried, .dtype = start.dtype(), .input_count = 1, .inputs = {loaded}});
  }
  ValueId count_paths(Index first) {
    const View numbers = {{DType::int64, first + paths_.begin, {paths_.size()}, {1}}, nullptr};
    return emit({.code = Code::position,
                 .dtype = DType::int64,
                 .slot = add({numbers, Access::read, Port::Kind::position})});
  }
  ValueId begin(Range turns) {
    return emit_constant(
        {static_cast<std::uint64_t>(turns.begin), static_cast<std::uint64_t>(turns.end)},
        DType::int64, Code::turn);
  }

  ValueId number_of_step(ValueId turn, Index parity) {
    const auto plus = [&](ValueId a, ValueId b) {
      return emit({.code = Code::apply,
                   .dtype = DType::int64,
                   .op = Op::add,
                   .input_count = 2,
                   .inputs = {a, b}});
    };
    return parity == 0 ? plus(turn, turn)
                       : plus(plus(turn, turn), emit_constant({1}, DType::int64));
  }

  Values write_out(const Tape& tape, std::span<const Array> inputs, const Values& given,
                   std::span<const Array> outputs) {
    held_.clear();
    for (const auto& [input, value] : std::views::zip(inputs, given))
      held_[input.view().storage.get()] = value;
    for (const Node* call : tape.calls_for(outputs)) {
      const ValueId value = value_of(*call);
      held_[call->ports[0].view.storage.get()] = value;
    }
    Values results;
    for (const Array& output : outputs) results.push_back(held_.at(output.view().storage.get()));
    return results;
  }

  /// Gives carried values those for the next turn, and makes them results.
  State end(const Values& carried, const Values& next) {
    State results;
    for (auto [variable, value] : std::views::zip(carried, next)) {
      const DType dtype = kernel().code[variable].dtype;
      // They are replaced one by one, so none may come straight from another.
      const bool is_carried = kernel().code[value].code == Code::carried;
      const ValueId source = is_carried ? emit_conversion(value, dtype) : value;
      kernel().code[variable].slot = source;
      kernel().results.push_back(variable);
      add({results.emplace_back(empty({paths_.size()}, dtype)).view(), Access::write});
    }
    return results;
  }

  void record(const Cost& cost) { record_call(take_kernel(), std::move(ports_), cost); }

 private:
  std::uint16_t add(Port port) {
    ports_.push_back(std::move(port));
    return static_cast<std::uint16_t>(ports_.size() - 1);
  }

  /// The first `rank` axes of a view are those of its node, and become the one axis of the paths.
  std::uint16_t use(const Port& port, std::size_t rank) {
    const auto [known, is_new] = slots_.try_emplace(&port);
    if (!is_new) return known->second;
    Port own = port;
    View& view = own.view;
    Index stride = 0;
    for (; rank > 0; --rank, view.shape.erase(0), view.strides.erase(0)) {
      if (view.shape[0] > 1) stride = view.strides[0];
    }
    prepend_axis(view, paths_.size(), stride);
    view.offset += paths_.begin * stride;
    return known->second = add(std::move(own));
  }

  std::uint16_t use_source(const Node& node) override {
    return use(node.ports[1], node.domain().rank());
  }

  ValueId fetch(const Port& port) override {
    const View& view = port.view;
    if (const auto held = held_.find(view.storage.get()); held != held_.end()) return held->second;
    const auto [known, is_new] = fetched_.try_emplace(&port);
    if (!is_new) return known->second;
    if (port.kind == Port::Kind::constant)
      return known->second = emit_constant(port.constant, view.dtype);
    return known->second =
               emit({.code = Code::load, .dtype = view.dtype, .slot = use(port, view.rank())});
  }

  Range paths_;
  SmallVector<Port, 3> ports_;
  std::map<const Storage*, ValueId> held_;
  // The two steps of a turn share these.
  std::map<const Port*, ValueId> fetched_;
  std::map<const Port*, std::uint16_t> slots_;
};

}  // namespace

std::vector<State> record_loop(const Model& model, const State& state, Range paths, Index first,
                               Range steps, bool keeps_last_but_one) {
  const Range turns = {steps.begin / 2, divide_up(steps.end, 2)};
  const Range turn_steps = steps.piece(0, 2);
  Cost cost;
  LoopBuilder builder(cost, paths, turns.size());
  std::vector<LoopBuilder::Values> carried(keeps_last_but_one ? 2 : 1);
  for (LoopBuilder::Values& variables : carried) {
    for (const Array& x : state) variables.push_back(builder.carry(x));
  }
  const auto path = builder.count_paths(first);
  const auto turn = builder.begin(turns);

  const StepDraws& draws = model.draws();
  std::vector<Array> wanted;
  for (Index step = turn_steps.begin; step < turn_steps.end; ++step)
    wanted.append_range(draws.outputs(step));
  const auto drawn = builder.write_out(draws.tape(), draws.inputs(), {path, turn}, wanted);

  std::vector<LoopBuilder::Values> after = {carried.back()};
  for (Index k = 0; k < turn_steps.size(); ++k) {
    LoopBuilder::Values given = after.back();
    given.push_back(builder.number_of_step(turn, (steps.begin + k) % 2));
    given.append_range(std::span(drawn).subspan(k * draws.taken().size(), draws.taken().size()));
    after.push_back(builder.write_out(model.tape(), model.inputs(), given, model.outputs()));
  }

  std::vector<State> results;
  for (const auto& [variables, next] :
       std::views::zip(carried, std::span(after).last(carried.size())))
    results.push_back(builder.end(variables, next));
  builder.record(cost);
  return results;
}

}  // namespace abreast::detail
