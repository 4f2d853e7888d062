#include "fft/cuda/route_call.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/layout.h"
#include "support/units.h"

namespace abreast::detail {
namespace {

/// A rider's code is repeated for each element that a thread holds.
constexpr Index most_cost = 400;
constexpr Index most_light_cost = 40;
constexpr std::size_t most_slots = 32;
constexpr std::size_t most_light_slots = 4;
/// Less does not give each multiprocessor of a large card a block that holds much.
constexpr Index least_bytes_for_bandwidth = 8 * MiB;

SmallVector<Argument, 8> arguments_of(const Route& route, const Launch& launch) {
  SmallVector<Argument, 8> arguments;
  for (const Route::Slot& slot : route.slots) {
    const Argument& array = launch.arguments[slot.operand->array];
    arguments.push_back({&slot.operand->layout, {array.origin.memory, array.address()}});
  }
  return arguments;
}

const Layout& spectrum_of(const Route& route) { return route.first_transform->operands[1].layout; }

}  // namespace

std::optional<RouteCall> RouteCall::of(std::span<const Pipeline::Stage> stages,
                                       const Launch& launch, const Members& members) {
  std::optional<RouteCall> call;
  std::optional<Route> route = Route::through(stages);
  if (!route || route->cost > most_cost || route->slots.size() > most_slots) return call;
  call.emplace(std::move(*route), launch, members);
  // Planes and lines are counted in 32 bits.
  if (call->tiling_.threads == 0 || std::max(call->batch_.size(), call->planes_) >= Index{1} << 31)
    call.reset();
  return call;
}

RouteCall::RouteCall(Route route, const Launch& launch, const Members& members)
    : route_(std::move(route)),
      launch_(launch),
      members_(members),
      arguments_(arguments_of(route_, launch)),
      batch_(IndexSpace::leading(arguments_, spectrum_of(route_).shape,
                                 spectrum_of(route_).rank() - route_.rank())),
      own_planes_(route_.first_transform->rows(launch.rows)
                      .scaled(batch_.size() / spectrum_of(route_).shape[0])),
      planes_(own_planes_.size() * std::max<Index>(members.size(), 1)),
      plane_bytes_(product(form().lengths) * itemsize(spectrum_of(route_).dtype)) {
  if (route_.cost > most_light_cost || route_.slots.size() > most_light_slots)
    aim_ = Tiling::Aim::registers;
  if (bytes() < least_bytes_for_bandwidth) aim_ = Tiling::Aim::latency;
  tiling_ = Tiling::of(form(), aim_, route_.transforms).value_or(Tiling());
  choose_variant();
}

void RouteCall::choose_variant() {
  variant_.batch_rank = static_cast<int>(batch_.rank());
  variant_.has_members = members_.size() > 0 ? 1 : 0;
  const Shape dense = dense_strides(form().lengths, axis_order(route_.rank()));
  for (std::size_t i = 0; i < route_.slots.size(); ++i) {
    const auto& [operand, first_axis] = route_.slots[i];
    const Index* strides = operand->layout.strides.begin() + first_axis;
    if (!std::equal(dense.begin(), dense.end(), strides)) continue;
    variant_.dense |= std::uint64_t{1} << i;
    const bool differs = !batch_.is_uniform(i) ||
                         (members_.size() > 1 && members_.addresses_of(0)[operand->array] !=
                                                     members_.addresses_of(1)[operand->array]);
    const auto same_array = [&](const Route::Slot& other) {
      return other.operand->array == route_.slots[i].operand->array;
    };
    if (differs && aim_ != Tiling::Aim::latency &&
        std::ranges::count_if(route_.slots, same_array) == 1) {
      variant_.touched_once |= std::uint64_t{1} << i;
    }
  }
}

void RouteCall::space_passes(int multiprocessors) {
  const SmallVector<int, 6> axes = axes_of_passes(route_);
  planes_of_group_ = axes.size() == 1 ? planes_ : std::min(planes_, divide_up(MiB, plane_bytes_));
  for (const int axis : axes) {
    const Index lines = planes_of_group_ * product(form().lengths) / form().lengths[axis];
    tiles_.push_back(divide_up(lines, tiling_.axes[axis].lines));
  }
  const Index groups = divide_up(planes_, planes_of_group_);
  const Index running = Index{multiprocessors} * tiling_.blocks_on_multiprocessor;
  const Index of_round = std::reduce(tiles_.begin(), tiles_.end());
  const Index rounds = std::max<Index>((running * 5 / 4 + of_round / 2) / of_round, 1);
  lag_ = std::min({rounds, groups - 1, (most_groups_in_ring - 1) / std::ssize(axes)});
  ring_ = std::min(lag_ * std::ssize(axes) + 1, groups);
}

Index RouteCall::blocks() const {
  const Index rounds = divide_up(planes_, planes_of_group_) + lag_ * (std::ssize(tiles_) - 1);
  return rounds * std::reduce(tiles_.begin(), tiles_.end());
}

void RouteCall::append_operands(Words& words, Index member) const {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const std::size_t array = route_.slots[i].operand->array;
    const Address moved =
        member > 0 ? members_.addresses_of(member)[array] - launch_.arguments[array].address() : 0;
    words.push_back(start_of(arguments_[i], arguments_[i].address() + moved));
  }
  words.push_back(0);
  for (std::size_t i = 0; i < route_.stages.size() && route_.constants > 0; ++i) {
    if (!route_.is_map(i)) continue;
    const Pipeline::Stage& stage =
        member > 0 ? static_cast<const Pipeline&>(*members_.tasks[member]).stages()[i]
                   : route_.stages[i];
    append_constants(words, static_cast<const Kernel&>(*stage.task));
  }
  words.push_back(0);
}

Words RouteCall::table() const {
  Words table;
  for (Index member = 0; member < members_.size(); ++member) append_operands(table, member);
  return table;
}

Words RouteCall::words(const Resources& resources) const {
  Words words;
  words.reserve(128);
  append_operands(words, 0);
  append_space(words, batch_, arguments_.size());
  for (const auto& [operand, first_axis] : route_.slots) {
    for (std::size_t axis = 0; axis < route_.rank(); ++axis)
      words.push_back(operand->layout.strides[first_axis + axis]);
  }
  for (const auto& [shift, extent] : route_.moves) {
    words.push_back(shift);
    words.push_back(extent);
  }
  for (const Index word : {Index{0}, Index{0}, own_planes_.begin, own_planes_.size(), planes_,
                           planes_of_group_, divide_up(planes_, planes_of_group_), lag_, ring_}) {
    words.push_back(word);
  }
  for (const Index tiles : tiles_) words.push_back(tiles);
  for (const Address address : resources.twiddles) words.push_back(static_cast<Index>(address));
  for (const Address address :
       {resources.table, resources.scratch, resources.counters, resources.next_counters}) {
    words.push_back(static_cast<Index>(address));
  }
  return words;
}

}  // namespace abreast::detail
