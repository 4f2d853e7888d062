#include "fft/route.h"

#include <algorithm>
#include <limits>

#include "fft/roll.h"
#include "support/layout.h"

namespace abreast::detail {
namespace {

using Doing = Route::Action::Kind;
using Operand = Pipeline::Operand;
using Stage = Pipeline::Stage;

std::int16_t narrow(std::size_t number) { return static_cast<std::int16_t>(number); }

const Operand* writer_in(const Stage& stage, const Operand& operand) {
  const Operand* found = std::ranges::find_if(stage.operands, [&](const Operand& other) {
    return other.writes && other.shares_array_with(operand);
  });
  return found != stage.operands.end() ? found : nullptr;
}

/// Follows the value from stage to stage. Each function returns false where it loses it.
class Tracer {
 public:
  explicit Tracer(Route& route)
      : route_(route),
        rank_(route.rank()),
        transformed_(route.first_transform->operands[1].layout) {}

  bool follow_all() {
    for (stage_ = 0; stage_ < route_.stages.size(); ++stage_) {
      const Stage& stage = route_.stages[stage_];
      if (!has_planes(stage.operands.back().layout)) return false;
      const auto* kernel = dynamic_cast<const Kernel*>(stage.task.get());
      if (!(kernel != nullptr ? follow_map(stage, *kernel) : follow_call(stage))) return false;
    }
    return std::ranges::all_of(route_.slots, is_small);
  }

 private:
  bool is_before_transforms() const { return route_.transforms == 0; }

  bool has_planes(const Layout& layout) const {
    if (layout.rank() < rank_) return false;
    const Shape batch(layout.shape.begin(), layout.shape.end() - rank_);
    const Shape expected(transformed_.shape.begin(), transformed_.shape.end() - rank_);
    return batch == expected || (product(batch) == 1 && product(expected) == 1);
  }

  /// Offsets within a plane are 32-bit numbers.
  static bool is_small(const Route::Slot& slot) {
    return reach(slot.operand->layout, 0, slot.first_plane_axis).size() <
           std::numeric_limits<int>::max();
  }

  std::int16_t add_slot(const Operand& operand) {
    route_.slots.push_back({&operand, route_.stages[stage_].operands.back().layout.rank() - rank_});
    return narrow(route_.slots.size() - 1);
  }

  void add_move(Doing kind) {
    route_.actions.push_back({kind, narrow(route_.moves.size() / rank_)});
  }

  /// Where the planes of `part` start in those of `whole`, if they are windows of them.
  std::optional<Shape> corner_of(const Layout& part, const Layout& whole) const {
    if (!has_planes(part) || part.dtype != whole.dtype) return std::nullopt;
    for (std::size_t axis = 0; axis + rank_ < part.rank(); ++axis) {
      if (part.shape[axis] > 1 && part.strides[axis] != whole.strides[axis]) return std::nullopt;
    }
    Shape corner;
    Index rest = part.offset - whole.offset;
    for (std::size_t left = rank_; left > 0; --left) {
      const Index stride = whole.strides[whole.rank() - left];
      if (stride <= 0 || rest < 0 || part.strides[part.rank() - left] != stride)
        return std::nullopt;
      corner.push_back(rest / stride);
      rest %= stride;
      if (corner.back() + part.shape[part.rank() - left] > whole.shape[whole.rank() - left])
        return std::nullopt;
    }
    return rest == 0 ? std::optional(corner) : std::nullopt;
  }

  bool add_window(Doing kind, const Layout& part, const Layout& whole) {
    const std::optional<Shape> corner = corner_of(part, whole);
    if (!corner) return false;
    if (kind == Doing::crop && part.size() == whole.size()) return true;
    // What is cropped on the way in is never computed, so it could not be stored.
    const bool leads_to_whole = kind == Doing::crop && is_before_transforms();
    if (leads_to_whole && has_stored_) return false;
    has_window_ |= !is_before_transforms();
    add_move(kind);
    const Layout& far = leads_to_whole ? whole : part;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      route_.moves.push_back({leads_to_whole ? (*corner)[axis] : -(*corner)[axis],
                              far.shape[far.rank() - rank_ + axis]});
    }
    return true;
  }

  void hold(const Operand& result) {
    held_ = &result;
    if (result.is_scratch) return;
    route_.actions.push_back({Doing::store, add_slot(result)});
    has_stored_ = true;
  }

  bool follow_call(const Stage& stage) {
    const Operand& input = stage.operands[0];
    if (stage_ == 0) {
      route_.actions.push_back({Doing::load, add_slot(input)});
    } else if (held_ == nullptr || !held_->shares_array_with(input) ||
               !add_window(Doing::crop, input.layout, held_->layout)) {
      return false;
    }
    const auto* roll = dynamic_cast<const Roll*>(stage.task.get());
    if (!(roll != nullptr ? follow_roll(*roll, input.layout) : follow_transform(stage)))
      return false;
    hold(stage.operands[1]);
    return true;
  }

  bool follow_roll(const Roll& roll, const Layout& layout) {
    add_move(Doing::roll);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      const Index extent = layout.shape[layout.rank() - rank_ + axis];
      const Index shift = roll.shift(rank_ - 1 - axis);
      route_.moves.push_back({is_before_transforms() ? extent - shift : shift, extent});
      if (!is_before_transforms()) drift_[axis] = (drift_[axis] + shift) % extent;
    }
    return roll.rank() <= rank_;
  }

  // A second transform starts on the lines that the first has ended with, so the value must be back
  // in its place.
  bool follow_transform(const Stage& stage) {
    const auto* transform = dynamic_cast<const Transform*>(stage.task.get());
    if (transform == nullptr || !transform->carries_on_with(*route_.first_transform->task) ||
        has_window_ || std::ranges::any_of(drift_, std::identity())) {
      return false;
    }
    route_.actions.push_back(
        {Doing::transform, narrow(transform->form().kind == Transform::Kind::forward ? 0 : 1)});
    ++route_.transforms;
    first_of_site_ = stage_;
    return true;
  }

  /// What another stage has stored is there for all threads only after a further pass.
  bool can_load(const Operand& input) const {
    for (std::size_t earlier = 0; earlier < stage_; ++earlier) {
      const Operand* writer = writer_in(route_.stages[earlier], input);
      if (writer != nullptr &&
          (earlier >= first_of_site_ || rank_ == 1 || writer->layout != input.layout))
        return false;
    }
    return !input.is_scratch;
  }

  /// The result that the next stage goes on with, if any.
  const Operand* result_for_next(const Stage& stage) const {
    if (stage_ + 1 == route_.stages.size()) return nullptr;
    const Operand* result = nullptr;
    for (const Operand& operand : route_.stages[stage_ + 1].operands) {
      const Operand* writer = writer_in(stage, operand);
      if (writer != nullptr && (result == nullptr || writer->is_scratch)) result = writer;
    }
    return result;
  }

  static bool is_gathered(const Kernel& kernel, std::size_t operand) {
    return std::ranges::any_of(kernel.code, [&](const Instruction& instruction) {
      return instruction.code == Instruction::Code::gather && instruction.slot == operand;
    });
  }

  Route::Action action_for(Doing kind, const Kernel& kernel) {
    const Route::Action action = {kind, narrow(route_.bindings.size()), narrow(stage_),
                                  narrow(route_.constants)};
    route_.constants += static_cast<int>(kernel.constants.size());
    route_.cost += kernel.cost();
    return action;
  }

  bool follow_map(const Stage& stage, const Kernel& kernel) {
    if (!kernel.is_map()) return false;
    const Operand* result = result_for_next(stage);
    const bool is_filled_in =
        result != nullptr && writer_in(route_.stages[stage_ + 1], *result) != nullptr;
    if (is_filled_in) {
      background_ = action_for(Doing::pad, kernel);
      return stage_ == 0 && stage.operands.size() == 1;
    }
    const bool is_padded = background_ && stage_ == 1;
    const std::size_t inputs = stage.operands.size() - kernel.results.size();
    Route::Action action = action_for(Doing::map, kernel);
    bool takes_value = false;
    for (std::size_t i = 0; i < inputs; ++i) {
      const Operand& input = stage.operands[i];
      const bool is_value = held_ != nullptr && !takes_value && held_->shares_array_with(input) &&
                            !is_gathered(kernel, i);
      if (is_value ? !add_window(Doing::crop, input.layout, held_->layout) : !can_load(input))
        return false;
      takes_value |= is_value;
      route_.bindings.push_back(is_value ? Route::none : add_slot(input));
    }
    if (!takes_value && stage_ > (is_padded ? 1U : 0U)) return false;
    for (std::size_t i = inputs; i < stage.operands.size(); ++i) {
      const Operand& output = stage.operands[i];
      const bool goes_on = &output == result;
      if (goes_on) action.result = narrow(i - inputs);
      if (!goes_on && !can_load(output)) return false;
      route_.bindings.push_back(goes_on ? Route::none : add_slot(output));
      has_stored_ |= !goes_on;
    }
    route_.actions.push_back(action);
    if (result == nullptr) return stage_ + 1 == route_.stages.size() && !is_padded;
    if (is_padded && background_) return pad(*result, *background_);
    if (!result->is_scratch && !can_load(*result)) return false;
    hold(*result);
    return true;
  }

  bool pad(const Operand& part, Route::Action background) {
    const Operand& whole = route_.stages[0].operands[0];
    if (!part.shares_array_with(whole) || !add_window(Doing::pad, part.layout, whole.layout))
      return false;
    background.first = route_.actions.back().first;
    route_.actions.back() = background;
    hold(whole);
    return true;
  }

  Route& route_;
  std::size_t rank_;
  const Layout& transformed_;
  std::size_t stage_ = 0;
  std::size_t first_of_site_ = 0;
  const Operand* held_ = nullptr;  // the result that the value is
  std::optional<Route::Action> background_;
  bool has_stored_ = false;
  // Since the first transform:
  bool has_window_ = false;
  std::array<Index, Transform::most_axes> drift_ = {};
};

}  // namespace

std::optional<Route> Route::through(std::span<const Pipeline::Stage> stages) {
  std::optional<Route> route;
  for (const Stage& stage : stages) {
    const auto* transform = dynamic_cast<const Transform*>(stage.task.get());
    if (transform == nullptr) continue;
    route.emplace(stages, &stage, &transform->form());
    if (!Tracer(*route).follow_all()) route.reset();
    break;
  }
  return route;
}

}  // namespace abreast::detail
