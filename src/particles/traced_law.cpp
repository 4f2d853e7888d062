#include "particles/traced_law.h"

#include <map>

#include "abreast/creation.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "graph/tape.h"
#include "plan/assembler.h"

namespace abreast::detail {
namespace {

using Code = Instruction::Code;

/// Traced values are vectors, since front ends may read a single number to branch on it.
constexpr Index traced_pairs = 2;

[[noreturn]] void refuse(std::string_view what) {
  fail(
      Error::Kind::value,
      "pairwise: a law may use elementwise operations on the distance, the fields and numbers, but "
      "not {}",
      what);
}

/// From one pair's value to the next, or -1 unless there is one for each pair.
Index stride_of(const View& view) {
  if (view.size() != traced_pairs) return -1;
  return view.strides[std::ranges::find(view.shape, traced_pairs) - view.shape.begin()];
}

class LawAssembler final : public Assembler {
 public:
  explicit LawAssembler(Cost& cost) : Assembler(cost, 1) {}

  void load(const Array& input, std::size_t slot) {
    held_[input.view().storage.get()] = emit(
        {.code = Code::load, .dtype = input.dtype(), .slot = static_cast<std::uint16_t>(slot)});
  }

  void add(const Node& call) {
    if (call.kind != Node::Kind::map) refuse("indexing, interpolation, sums or random numbers");
    if (is_complex(call.computed) || is_complex(call.ports[0].view.dtype))
      refuse("complex numbers");
    require_whole(call.ports[0].view);
    const ValueId value = value_of(call);
    held_[call.ports[0].view.storage.get()] = value;
  }

  void add_result(const Array& output) { kernel().results.push_back(fetch({output.view()})); }

 private:
  static void require_whole(const View& view) {
    if (stride_of(view) != 1) refuse("slices, or arrays of other shapes");
  }

  ValueId fetch(const Port& port) override {
    const View& view = port.view;
    if (port.kind == Port::Kind::constant) return emit_constant(port.constant, view.dtype);
    if (const auto held = held_.find(view.storage.get()); held != held_.end()) {
      require_whole(view);
      return held->second;
    }
    if (port.kind != Port::Kind::array || stride_of(view) != 0)
      refuse("other arrays: give those as fields");
    Constant constant = {};
    reshape(Array(view), {-1})[0].copy_to(constant.data(), view.dtype);
    return emit_constant(constant, view.dtype);
  }

  std::uint16_t use_source(const Node& /*node*/) override { std::unreachable(); }

  std::map<const Storage*, ValueId> held_;
};

}  // namespace

TracedLaw::TracedLaw(const particles::PairLaw& law, std::size_t fields, DType dtype)
    : has_fields(fields > 0) {
  constexpr std::size_t most_fields = particles::Pairwise::most_fields;
  if (!law) fail(Error::Kind::value, "pairwise: there is no law");
  if (fields > most_fields)
    fail(Error::Kind::value, "pairwise: a law takes at most {} fields, not {}", most_fields,
         fields);
  Tape tape({.operation = "pairwise",
             .noun = "a law",
             .scope = "all pairs",
             .keeping = "give what differs between particles as fields",
             .returning = "return the force"});
  tape.open();
  Cost cost;
  LawAssembler assembler(cost);
  const auto input = [&](std::size_t slot) {
    Array traced = tape.add_input({traced_pairs}, dtype);
    assembler.load(traced, slot);
    return traced;
  };
  const Array r = input(0);
  std::vector<Array> own;
  std::vector<Array> other;
  for (std::size_t i = 0; i < fields; ++i) {
    own.push_back(input(1 + i));
    other.push_back(input(1 + most_fields + i));
  }
  const particles::PairTerms terms = law(r, own, other);
  has_energy = terms.energy.has_value();
  std::vector<Array> outputs;
  for (const Operand& term : {terms.force, terms.energy.value_or(0)}) {
    if (term.array() != nullptr && term.array()->ndim() > 0 && !is_traced(term.array()->view()))
      refuse("other arrays: give those as fields");
    assign(outputs.emplace_back(tape.add_input({traced_pairs}, dtype)), term);
  }
  tape.close();
  for (const Node* call : tape.calls_for(outputs)) assembler.add(*call);
  for (const Array& output : outputs) assembler.add_result(output);
  kernel = assembler.kernel();
}

}  // namespace abreast::detail
