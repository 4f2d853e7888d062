// Random programs of views, writes, broadcasts, gathers and reductions, beside an eager reference.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <random>

#include "arrays/eager.h"
#include "helpers.h"

namespace abreast::test {
namespace {

using Indices = Eager::Indices;
using Value = Eager::Value;

struct Twin {
  Array lazy;
  Eager eager;
  std::string text;

  std::size_t rank() const { return eager.shape.size(); }
};

struct Binary {
  const char* name;
  Array (*lazy)(Operand, Operand);
  Value (*eager)(Value, Value);
};

Value larger(Value a, Value b) { return static_cast<Index>(a) > static_cast<Index>(b) ? a : b; }

const Binary binaries[] = {{"add", add, [](Value a, Value b) { return a + b; }},
                           {"maximum", maximum, larger},
                           {"subtract", subtract, [](Value a, Value b) { return a - b; }},
                           {"multiply", multiply, [](Value a, Value b) { return a * b; }}};

Shape shape_of(const Indices& extents) { return {extents.begin(), extents.end()}; }

class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, Index side) : engine_(seed), side_(side) {}

  void run(int statements) {
    while (variables_.size() < 3)
      variables_.push_back(fresh(side_ > 20 ? Indices(2, side_) : any_shape()));
    for (int i = 0; i < statements && !testing::Test::HasFailure(); ++i) statement();
    for (const Twin& variable : variables_) check(variable);
  }

 private:
  Index below(Index count) { return static_cast<Index>(engine_() % count); }
  bool one_in(Index count) { return below(count) == 0; }
  std::size_t any_axis(const Twin& x) { return below(std::ssize(x.eager.shape)); }
  Twin& any_variable() { return variables_[below(std::ssize(variables_))]; }

  Indices any_shape() {
    Indices shape(1 + below(3));
    for (Index& extent : shape) extent = one_in(3) ? 1 + below(side_) : side_;
    return shape;
  }

  Twin fresh(const Indices& shape) {
    const Array values = random_array(shape_of(shape), DType::int64, engine_());
    const Integers plain = integers(values);
    const bool by_columns = one_in(3);
    return {by_columns ? copy(values, Order::column_major) : values,
            Eager::from(shape, {plain.begin(), plain.end()}),
            fmt::format("random{}{}", to_string(values.shape()), by_columns ? "F" : "")};
  }

  static Array at_axis(const Array& x, std::size_t axis, const Subscript& subscript) {
    std::vector<Subscript> subscripts(axis, Slice());
    subscripts.push_back(subscript);
    return x.at(subscripts);
  }

  Twin sliced(const Twin& x, std::size_t axis, Index count) {
    const Index extent = x.eager.shape[axis];
    Index step = 2 * count - 1 <= extent && one_in(2) ? 2 : 1;
    Index start = below(extent - (count - 1) * step);
    if (one_in(5)) start += (count - 1) * std::exchange(step, -step);
    const Index stop = start + count * step;
    const Slice slice = {start, stop < 0 ? std::nullopt : std::optional(stop), step};
    return {at_axis(x.lazy, axis, slice), x.eager.slice(axis, start, count, step),
            fmt::format("{}[axis {}: {} from {} by {}]", x.text, axis, count, start, step)};
  }

  static Twin picked(const Twin& x, std::size_t axis, Index at) {
    return {at_axis(x.lazy, axis, at), x.eager.pick(axis, at),
            fmt::format("{}[axis {}: {}]", x.text, axis, at)};
  }

  Twin any_view(Twin x) {
    while (x.rank() > 0 && one_in(2)) {
      const std::size_t axis = any_axis(x);
      const Index extent = x.eager.shape[axis];
      if (one_in(2)) {
        x = sliced(x, axis, one_in(2) ? std::max<Index>(extent - 1, 1) : 1 + below(extent));
      } else if (one_in(2)) {
        x = picked(x, axis, below(extent));
      } else {
        Shape axes;
        for (std::size_t i = 0; i < x.rank(); ++i) axes.push_back(static_cast<Index>(i));
        std::swap(axes[0], axes[axis]);
        x = {permute_dims(x.lazy, axes), x.eager.swap_axes(0, axis),
             fmt::format("{}.swap(0, {})", x.text, axis)};
      }
    }
    return x;
  }

  /// Cuts `x` down until it broadcasts to `shape`.
  Twin fitted(Twin x, const Indices& shape) {
    while (x.rank() > shape.size()) x = picked(x, 0, below(x.eager.shape[0]));
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      const Index wanted = shape[shape.size() - x.rank() + axis];
      if (x.eager.shape[axis] != wanted)
        x = sliced(x, axis, x.eager.shape[axis] > wanted ? wanted : 1);
    }
    return x;
  }

  static Twin combined(const Binary& op, Twin a, Twin b) {
    return {op.lazy(std::move(a.lazy), std::move(b.lazy)), a.eager.combine(b.eager, op.eager),
            fmt::format("{}({}, {})", op.name, a.text, b.text)};
  }

  Twin reduced(Twin x) {
    const bool adds = one_in(2);
    Shape axes;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      if (one_in(2)) continue;
      axes.push_back(static_cast<Index>(axis));
      x.eager = x.eager.reduce(axis, binaries[adds ? 0 : 1].eager);
    }
    return {(adds ? sum : max)(std::move(x.lazy), axes, true),
            Eager::from(x.eager.shape, x.eager.values()),
            fmt::format("{}({}, {})", adds ? "sum" : "max", x.text, to_string(axes))};
  }

  Twin gathered(Twin x) {
    const std::size_t axis = any_axis(x);
    Indices indices(x.eager.shape[axis]);
    for (Index& index : indices) index = below(std::ssize(indices));
    return {take(std::move(x.lazy), asarray(indices), static_cast<Index>(axis)),
            x.eager.take(indices, axis), fmt::format("take({}, axis {})", x.text, axis)};
  }

  Twin expression(int depth) {
    if (depth == 0 || one_in(5)) return any_view(any_variable());
    Twin x = expression(depth - 1);
    if (one_in(6)) return reduced(std::move(x));
    if (x.rank() > 0 && one_in(10)) return gathered(std::move(x));
    if (one_in(10)) return any_view(std::move(x));
    Twin y = one_in(5) ? fresh({}) : fitted(expression(depth - 1), x.eager.shape);
    return combined(binaries[below(4)], std::move(x), std::move(y));
  }

  void write(const Twin& target, Twin source) {
    source = fitted(std::move(source), target.eager.shape);
    if (one_in(2)) source = combined(binaries[below(4)], target, std::move(source));
    log_ += fmt::format("{} <- {}\n", target.text, source.text);
    assign(target.lazy, std::move(source.lazy));
    target.eager.assign(source.eager);
  }

  /// The same statement for one slice after another, which may or may not be independent.
  void loop() {
    const Twin target = any_view(any_variable());
    const Twin source = one_in(2) ? target : any_view(any_variable());
    if (target.rank() == 0 || source.rank() == 0) return;
    const Index shift = below(2);
    const std::mt19937_64 same_choices = engine_;
    for (Index i = 0;
         i + shift < std::min({target.eager.shape[0], source.eager.shape[0], Index{12}}); ++i) {
      engine_ = same_choices;
      Twin row = picked(source, 0, i);
      if (one_in(3)) row = reduced(std::move(row));
      write(picked(target, 0, i + shift), std::move(row));
    }
  }

  void statement() {
    const Index kind = below(20);
    if (kind < 8) {
      const Twin target = any_view(any_variable());
      write(target, expression(2));
    } else if (kind < 14) {
      Twin value = expression(3);
      const Index slot = below(std::ssize(variables_) + 1);
      log_ += fmt::format("v{} = {}\n", slot, value.text);
      value.text = fmt::format("v{}", slot);
      if (slot == std::ssize(variables_)) variables_.emplace_back();
      variables_[slot] = std::move(value);
    } else if (kind < 17) {
      loop();
    } else if (kind < 19) {
      check(expression(1));
    } else {
      const char* lists[] = {"cpu", "emu:share=5,cpu:share=2",
                             "emu:share=1,emu:share=1,emu:share=2"};
      const bool leave = scope_.has_value();
      scope_.reset();
      if (!leave) scope_.emplace(lists[below(3)]);
      log_ += "change of devices\n";
    }
  }

  void check(const Twin& x) {
    const std::vector<Value> expected = x.eager.values();
    EXPECT_TRUE(x.lazy.shape() == shape_of(x.eager.shape) &&
                integers(x.lazy) == Integers(expected.begin(), expected.end()))
        << log_ << "wrong: " << x.text;
    log_ += fmt::format("read {}\n", x.text);
  }

  std::mt19937_64 engine_;
  Index side_;
  std::vector<Twin> variables_;
  std::optional<DeviceScope> scope_;
  std::string log_;
};

/// ABREAST_TEST_EFFORT multiplies the number of programs, for a longer search.
int effort() {
  const char* text = std::getenv("ABREAST_TEST_EFFORT");  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoi(text) : 1;
}

void run_programs(int count, Index side) {
  for (int seed = 0; seed < count * effort() && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomProgram(seed, side).run(25);
  }
}

TEST(RandomPrograms, OnTinyArrays) { run_programs(40, 4); }

TEST(RandomPrograms, OnArraysOfSeveralTiles) { run_programs(15, 19); }

TEST(RandomPrograms, OnArraysLargeEnoughForThreadsAndPipelines) { run_programs(4, 400); }

}  // namespace
}  // namespace abreast::test
