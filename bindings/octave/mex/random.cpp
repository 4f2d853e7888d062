// Random arrays: from the one generator, or inside a simulation from its step.

#include <utility>

#include "classes.h"
#include "functions.h"
#include "native.h"
#include "options.h"
#include "records.h"
#include "step.h"

namespace abreast::matlab {
namespace {

class Generator {
 public:
  explicit Generator(Index seed = 0, Index stream = 0)
      : seed(seed),
        stream(stream),
        handle_(owned(abreast_generator_free, abreast_generator_new, seed, stream)) {}

  template <class Distribution, class... Arguments>
  Array draw(Distribution distribution, const Arguments&... arguments) {
    Array x = make(distribution, handle_.get(), arguments...);
    ++calls;
    return x;
  }
  void skip() { draw(abreast_uniform, Ints{0}, ABREAST_FLOAT64); }

  Index seed;
  Index stream;
  Index calls = 0;

 private:
  Owned<abreast_generator> handle_;
};

Generator& generator() {
  static Generator one;
  return one;
}

/// Removes a class, or `'like', prototype`, from the end.
std::optional<DType> take_class(Call& call) {
  const std::size_t count = call.count();
  if (count >= 2 && call.is_text(count - 2) && call.text(count - 2) == "like") {
    const DType dtype = call.array(count - 1).dtype();
    call.drop_from(count - 2);
    return dtype;
  }
  if (count == 0 || !call.is_text(count - 1)) return std::nullopt;
  const Class* named = find_class(call.text(count - 1));
  if (named == nullptr) fail("'{}' is no numeric class", call.text(count - 1));
  call.drop_from(count - 1);
  return named->dtype;
}

/// Null outside a step. In one, the sizes from this argument on must be those of the paths.
abreast_moment* step_for(const Call& call, std::size_t first_size) {
  if (Step::open() == nullptr) return nullptr;
  abreast_moment* step = Step::open()->moment();
  const Dims column = {abreast_size(step->state.values[0]), 1};
  if (call.count() > first_size && call.sizes(first_size) != column) {
    fail(
        "inside a step each call gives one number for each path, so the size is {} and not {}; "
        "leave it out",
        to_string(column), to_string(call.sizes(first_size)));
  }
  return step;
}

Array floats(Call& call, decltype(&abreast_normal) of_generator,
             decltype(&abreast_draw_normal) of_step) {
  const std::optional<DType> dtype = take_class(call);
  if (dtype && (!is_float(*dtype) || is_complex(*dtype)))
    decline("classes other than real floats", "single or double");
  abreast_moment* step = step_for(call, 0);
  if (step == nullptr)
    return generator().draw(of_generator, reversed(call.sizes(0)), dtype.value_or(ABREAST_FLOAT64));
  return make(of_step, step, dtype ? &*dtype : nullptr);
}

Array uniform(Call& call) {
  return nonnegative(floats(call, abreast_uniform, abreast_draw_uniform));
}
Array normal(Call& call) { return floats(call, abreast_normal, abreast_draw_normal); }

Array drawn_integers(Call& call) {
  const DType dtype = take_class(call).value_or(ABREAST_FLOAT64);
  Ints range = call.integers(0);
  if (range.size() == 1) range.insert(range.begin(), 1);
  if (range.size() != 2 || range[0] > range[1])
    fail("the range must be IMAX, from 1 on, or [IMIN, IMAX]");
  const Class& to = class_of(dtype);
  if (!is_float(dtype) && (range[0] < to.lowest || std::cmp_greater(range[1], to.highest)))
    fail("{} does not hold the range from {} to {}", to.name, range[0], range[1]);
  abreast_moment* step = step_for(call, 1);
  const Array whole = step != nullptr ? make(abreast_draw_integers, step, range[0], range[1] + 1)
                                      : generator().draw(abreast_integers, range[0], range[1] + 1,
                                                         reversed(call.sizes(1)), ABREAST_INT64);
  return nonnegative(make(abreast_astype, whole, to.dtype), range[0] >= 0);
}

/// For a method. Without a prototype of ours, only a size was ours.
Functions::value_type like(const char* name, Array (*draw)(Call&)) {
  return {name, [=](Call& call) {
            if (!call.has_prototype()) return call.give(call.evaluate_natively(name));
            call.give(draw(call));
          }};
}

Record settings_record(const Index (&settings)[3]) {
  return {{"Seed", settings[0]}, {"Calls", settings[1]}, {"Stream", settings[2]}};
}

/// Gives the settings, and takes the next: a seed, the calls made with it, and a stream.
void rng(Call& call) {
  const Index settings[] = {generator().seed, generator().calls, generator().stream};
  call.give(struct_of(&settings, settings_record));
  if (call.count() == 0) return;
  const Index calls = integer_in(call, 1, "Calls");
  generator() = Generator(integer_in(call, 0, "the seed"), integer_in(call, 2, "the stream"));
  while (generator().calls < calls) generator().skip();
}

}  // namespace

std::uint64_t next_seed() {
  generator().skip();
  // Far from small seeds, and from those of neighbouring generators.
  return (static_cast<std::uint64_t>(generator().seed) + 1) * 0x9e3779b97f4a7c15 +
         generator().calls;
}

Index current_stream() { return generator().stream; }

Functions random_functions() {
  return {{"abreast.rand", giving(uniform)},
          {"abreast.randn", giving(normal)},
          {"abreast.randi", giving(drawn_integers)},
          like("rand", uniform),
          like("randn", normal),
          like("randi", drawn_integers),
          {"rng", rng}};
}

}  // namespace abreast::matlab
