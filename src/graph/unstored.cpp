#include "graph/unstored.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <ranges>

#include "abreast/creation.h"
#include "abreast/runtime.h"
#include "devices/ranks.h"
#include "graph/stand_in.h"
#include "support/fork.h"
#include "support/interpreter.h"
#include "support/scope_exit.h"

namespace abreast::detail {
namespace {

constexpr std::string_view name = "simulate";
/// Of a chain of operations, which is walked by recursion.
constexpr int most_depth = 200;
constexpr std::size_t most_unused = 256;

class Portion;

/// Makes one or more vectors together.
struct Source {
  Index length = 0;
  int depth = 0;
  std::function<std::vector<Array>(Portion&)> make;
  std::vector<std::weak_ptr<Storage>> storages;
  std::atomic<bool> was_used = false;
  std::mutex storing;
};

thread_local const Source* being_stored = nullptr;
thread_local std::vector<std::shared_ptr<Source>> unused;

/// Some elements of all vectors, each made once.
class Portion {
 public:
  explicit Portion(Range range) : range_(range) {}

  Range range() const { return range_; }
  const std::vector<Array>& of(Source& source) {
    source.was_used = true;
    if (!made_.contains(&source)) made_.emplace(&source, source.make(*this));
    return made_.at(&source);
  }

 private:
  Range range_;
  std::map<const Source*, std::vector<Array>> made_;
};

/// Ranks must come to the same parts.
Index least_capacity() {
  const std::shared_ptr<Ranks>& ranks = Ranks::of_this_thread();
  return ranks ? ranks->terms().least_capacity : Queue::of_this_thread().devices().least_capacity();
}

/// A power of two, so that the parts are subtrees of a reduction.
Index part_length() {
  const Index capacity = least_capacity();
  return static_cast<Index>(
      std::bit_floor<std::uint64_t>(std::clamp<Index>(capacity / 256, 2, 1 << 23)));
}

void for_each_range(Index length, Index each, FunctionRef<void(Index, Range)> record) {
  for (Index k = 0; k * each < length; ++k) {
    record(k, Range{0, length}.piece(k, each));
    start();
  }
}

View vector_view(const View& view, Index length) {
  return {{view.dtype, view.offset, {length}, {1}}, view.storage};
}

void record_reduction(const Node& like, const View& output, View input) {
  if (input.size() == 1) return record_copy(vector_view(output, 1), {std::move(input)});
  Node node = {.kind = Node::Kind::reduce, .op = like.op, .computed = like.computed};
  node.ports.push_back({vector_view(output, 1), Access::write});
  node.ports.push_back({std::move(input)});
  Queue::of_this_thread().record(std::move(node));
}

class Unstored final : public StandIn {
 public:
  Unstored(std::shared_ptr<Source> source, std::size_t which)
      : source_(std::move(source)), which_(which) {}

  static void attach(const std::shared_ptr<Source>& source, const View& view) {
    TrackedStorage::of(view).set_stand_in(
        std::make_shared<Unstored>(source, source->storages.size()));
    source->storages.push_back(view.storage);
  }
  /// Null unless the view is all of an unstored vector.
  static std::shared_ptr<Unstored> of(const View& view) {
    auto self = std::dynamic_pointer_cast<Unstored>(stand_in_of(view));
    return self && is_vector(view, self->source_->length) ? self : nullptr;
  }

  Array in(Portion& part) const { return part.of(*source_)[which_]; }

  bool take(Node& node) override {
    if (being_stored == source_.get()) return false;
    if (try_to_map(node) || try_to_reduce(node)) return true;
    give_values();
    return false;
  }

  void give_values() override {
    const Waiting waiting;
    const PostponeFork no_fork;
    const std::scoped_lock lock(source_->storing);
    std::map<std::size_t, std::shared_ptr<Storage>> wanted;
    for (const auto& [which, weak] : std::views::enumerate(source_->storages)) {
      const View view = {{}, weak.lock()};
      const auto other = std::dynamic_pointer_cast<Unstored>(stand_in_of(view));
      if (other && other->source_ == source_) wanted[which] = view.storage;
    }
    if (wanted.empty()) return;
    const ScopeExit done(
        [outer = std::exchange(being_stored, source_.get())] { being_stored = outer; });
    for_each_range(source_->length, part_length(), [&](Index, Range range) {
      Portion part(range);
      for (const auto& [which, storage] : wanted) {
        const View& made = part.of(*source_)[which].view();
        record_copy({{made.dtype, range.begin, made.shape, {1}}, storage}, {made});
      }
    });
    for (const auto& [which, storage] : wanted) {
      const View view = {{}, storage};
      if (!spans_ranks(view)) TrackedStorage::of(view).set_stand_in(nullptr);
    }
  }

  bool is_traced() const override { return false; }

 private:
  static bool is_vector(const View& view, Index length) {
    return is_whole(view) && view.size() == length && std::ranges::contains(view.shape, length);
  }

  bool try_to_map(const Node& node) const {
    const Index length = source_->length;
    const View& output = node.ports[0].view;
    if (node.kind != Node::Kind::map || node.check || !is_vector(output, length) ||
        TrackedStorage::of(output).has_exposures())
      return false;
    const auto source = std::make_shared<Source>(length);
    Node recipe = node;
    SmallVector<std::shared_ptr<Unstored>, 4> inputs = {nullptr};
    recipe.ports[0].view.storage = nullptr;
    for (Port& port : std::views::drop(recipe.ports, 1)) {
      if (const auto& input = inputs.emplace_back(of(port.view))) {
        source->depth = std::max(source->depth, input->source_->depth + 1);
        port.view.storage = nullptr;
      } else if (port.kind != Port::Kind::constant) {
        if (!port.view.storage || reach(port.view, 0, 0).size() > 1) return false;
        port.view = snapshot({{port.view.dtype, port.view.offset, {1}, {0}}, port.view.storage});
      }
    }
    if (source->depth > most_depth) return false;
    source->make = [recipe, inputs](Portion& part) {
      Node node = recipe;
      const Shape shape = {part.range().size()};
      for (auto [port, input] : std::views::zip(node.ports, inputs)) {
        if (port.writes()) port.view = new_view(shape, port.view.dtype, {0}, name);
        if (input) port.view = input->in(part).view();
        if (port.view.storage) port.view.shape = shape;
      }
      const Array result(node.ports[0].view);
      Queue::of_this_thread().record(std::move(node));
      return std::vector{result};
    };
    attach(source, output);
    return true;
  }

  bool try_to_reduce(const Node& node) const {
    if (node.kind != Node::Kind::reduce || of(node.ports[1].view).get() != this ||
        node.ports[0].view.size() != 1)
      return false;
    const Index each = part_length();
    const Array partial = blank({divide_up(source_->length, each)}, node.computed);
    for_each_range(source_->length, each, [&](Index k, Range range) {
      Portion part(range);
      record_reduction(node, partial[k].view(), in(part).view());
    });
    record_reduction(node, node.ports[0].view, partial.view());
    return true;
  }

  std::shared_ptr<Source> source_;
  std::size_t which_;
};

}  // namespace

bool is_too_much_to_store(Index bytes) { return bytes > std::min(GiB, least_capacity() / 2); }

std::vector<Array> unstored(Index length, std::span<const DType> dtypes,
                            std::function<std::vector<Array>(Range)> make) {
  const auto source = std::make_shared<Source>(length);
  source->make = [make = std::move(make)](Portion& part) { return make(part.range()); };
  std::vector<Array> vectors;
  for (const DType dtype : dtypes)
    Unstored::attach(source, vectors.emplace_back(new_view({length}, dtype, {0}, name)).view());
  std::erase_if(unused, [](const auto& earlier) { return earlier->was_used.load(); });
  if (unused.size() == most_unused) run_unused_vectors();
  unused.push_back(source);
  return vectors;
}

void for_each_part(std::span<const Array> vectors, Index unit,
                   FunctionRef<void(std::span<const Array>)> visit) {
  const auto is_unstored = [](const Array& x) { return Unstored::of(x.view()) != nullptr; };
  if (std::ranges::none_of(vectors, is_unstored)) return visit(vectors);
  for_each_range(vectors[0].size(), round_up(part_length(), unit), [&](Index, Range range) {
    std::vector<Array> parts;
    {
      Portion part(range);
      for (const Array& x : vectors) {
        const std::shared_ptr<Unstored> stand_in = Unstored::of(x.view());
        parts.push_back(stand_in ? stand_in->in(part) : x[{range.begin, range.end}]);
      }
    }
    visit(parts);
  });
}

void run_unused_vectors() {
  for (const std::shared_ptr<Source>& source : std::exchange(unused, {})) {
    if (source->was_used) continue;
    for_each_range(source->length, part_length(),
                   [&](Index, Range range) { Portion(range).of(*source); });
  }
}

}  // namespace abreast::detail
