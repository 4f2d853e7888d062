#include "fft/cuda/route_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "support/layout.h"

namespace abreast::detail {
namespace {

using Action = Route::Action;
using Code = Instruction::Code;
using Doing = Action::Kind;

/// The struct for the actions of one site. Its points are numbered by the moves before them, and it
/// is given the one that lies next to a transform.
class SiteWriter {
 public:
  SiteWriter(const Route& route, std::span<const Action> actions, bool comes_first)
      : route_(route), comes_first_(comes_first) {
    for (const Action& action : actions) {
      name_ = fmt::format("v{}_", &action - actions.data());
      add(action);
    }
  }

  std::string text(std::size_t number, bool comes_last) const {
    return fmt::format(R"(struct Site{number} {{
  struct Loads {{{load_fields} }};
  struct Results {{{fields} }};

  static __forceinline__ Loads load(const Plane<Route>& in, Place p{given}) {{
    Loads loads;
{points}{loads}    return loads;
  }}
  static __forceinline__ Results evaluate(const Plane<Route>& in, Place p{given}, const Loads& loads, Value& x) {{
    Results results;
{points}{body}{handing_on}    return results;
  }}
  static __forceinline__ void store(const Plane<Route>& in, Place p{given}, const Results& results) {{
{points}{stores}  }}
}};

)",
                       fmt::arg("number", number), fmt::arg("fields", fields_),
                       fmt::arg("load_fields", load_fields_), fmt::arg("loads", loads_),
                       fmt::arg("given", comes_first_ ? point_ : 0), fmt::arg("points", points_),
                       fmt::arg("body", body_), fmt::arg("stores", stores_),
                       fmt::arg("handing_on", comes_last ? "" : "    x = " + value_ + ";\n"));
  }

 private:
  std::string_view type_of(int slot) const {
    return type_name(route_.slots[slot].operand->layout.dtype);
  }

  void add(const Action& action) {
    if (action.moves()) add_move(action);
    if (action.kind == Doing::store) add_store(action.first, value_);
    if (action.kind == Doing::map) add_map(action);
    if (action.kind == Doing::load) value_ = add_load(action.first);
  }

  std::string add_load(int slot) {
    load_fields_ += fmt::format(" {} s{};", type_of(slot), slot);
    loads_ +=
        fmt::format("    loads.s{0} = in.load<{1}>({0}, p{2});\n", slot, type_of(slot), point_);
    return fmt::format("loads.s{}", slot);
  }

  void add_store(int slot, const std::string& value) {
    fields_ += fmt::format(" {} r{};", type_of(slot), slot);
    body_ += fmt::format("    results.r{} = {};\n", slot, value);
    stores_ += fmt::format("    in.store({0}, p{1}, results.r{0});\n", slot, point_);
  }

  void add_move(const Action& action) {
    const int before = point_++;
    const std::string line = fmt::format("    const Place p{} = in.moved<{}>({}, p{});\n",
                                         comes_first_ ? before : point_, action.kind == Doing::roll,
                                         action.first, comes_first_ ? point_ : before);
    points_.insert(comes_first_ ? 0 : points_.size(), line);
    if (action.kind != Doing::pad) return;
    add_statements(action);
    body_ += fmt::format("    const auto {0} = p{1}.inside ? {2} : {0}{3};\n", name_, before,
                         value_, route_.kernel_of(action).results[0]);
    value_ = name_;
  }

  void add_statements(const Action& action) {
    body_ += statements_of(route_.kernel_of(action), name_, [&](const Instruction& instruction) {
      const std::string_view type = type_name(instruction.dtype);
      if (instruction.code == Code::constant) {
        return fmt::format("in.constant<{}>({})", type, action.first_constant + instruction.slot);
      }
      const int slot = route_.bindings[action.first + instruction.slot];
      if (slot == Route::none) return value_;
      if (instruction.code == Code::position)
        return fmt::format("in.position({}, p{})", slot, point_);
      if (instruction.code == Code::load) return add_load(slot);
      return fmt::format("in.element<{}>({}, p{}, {}{})", type, slot, point_, name_,
                         instruction.inputs[0]);
    });
  }

  void add_map(const Action& action) {
    add_statements(action);
    const Kernel& kernel = route_.kernel_of(action);
    const std::size_t inputs = route_.stages[action.stage].operands.size() - kernel.results.size();
    for (std::size_t i = 0; i < kernel.results.size(); ++i) {
      const int slot = route_.bindings[action.first + inputs + i];
      const std::string result = name_ + std::to_string(kernel.results[i]);
      if (slot != Route::none) add_store(slot, result);
      if (std::cmp_equal(i, action.result)) value_ = result;
    }
  }

  const Route& route_;
  bool comes_first_;
  int point_ = 0;
  std::string name_;  // for the values of this action
  std::string value_ = "x";
  std::string load_fields_;
  std::string loads_;
  std::string fields_;
  std::string points_;
  std::string body_;
  std::string stores_;
};

std::string sites_of(const Route& route) {
  std::string text;
  const Action* first = route.actions.begin();
  for (int site = 0; site <= route.transforms; ++site) {
    const Action* end =
        std::ranges::find(first, route.actions.end(), Doing::transform, &Action::kind);
    text += SiteWriter(route, {first, end}, site == 0).text(site, site == route.transforms);
    if (site < route.transforms) first = end + 1;
  }
  return text;
}

std::string passes_of(const Route& route, const Tiling& tiling) {
  SmallVector<bool, 2> is_inverse;
  for (const Action& action : route.actions) {
    if (action.kind == Doing::transform) is_inverse.push_back(action.first != 0);
  }
  const SmallVector<int, 6> axes = axes_of_passes(route);
  const std::size_t turning = route.rank() - 1;
  std::string text;
  for (std::size_t pass = 0; pass < axes.size(); ++pass) {
    const Tiling::Axis& axis = tiling.axes[axes[pass]];
    std::string body =
        pass == 0 ? "lines.visit<Site0>();" : fmt::format("lines.take_from({});", pass - 1);
    if (pass <= turning) body += fmt::format(" lines.transform({});", is_inverse[0]);
    if (route.transforms == 2 && pass == turning) body += " lines.visit<Site1>();";
    if (route.transforms == 2 && pass >= turning)
      body += fmt::format(" lines.transform({});", is_inverse[1]);
    body += pass + 1 == axes.size() ? fmt::format(" lines.visit<Site{}>();", route.transforms)
                                    : fmt::format(" lines.hand_on({});", pass);
    text += fmt::format(R"(  if (tile.pass() == {0}) {{
    Lines<Route, {1}, {2}, {3}> lines(work, tile);
    {4}
    return tile.announce({0});
  }}
)",
                        pass, axes[pass], axis.lines, fmt::join(axis.radices, ", "), body);
  }
  return text;
}

std::string choice_by_axis(const Shape& values) {
  std::string text;
  for (std::size_t axis = 0; axis + 1 < values.size(); ++axis)
    text += fmt::format("axis == {} ? {} : ", axis, values[axis]);
  return text + std::to_string(values.back());
}

}  // namespace

SmallVector<int, 6> axes_of_passes(const Route& route) {
  SmallVector<int, 6> axes;
  const auto rank = static_cast<int>(route.rank());
  for (int axis = rank; axis-- > 0;) axes.push_back(axis);
  for (int axis = 1; axis < rank && route.transforms == 2; ++axis) axes.push_back(axis);
  return axes;
}

std::string key_of(const Route& route, Tiling::Aim aim, const RouteVariant& variant) {
  std::string key = "route";
  key.reserve(512);
  key += {static_cast<char>(aim), static_cast<char>(route.form->single_precision)};
  append_bytes(key, &variant, 1);
  append_bytes(key, route.form->lengths.data(), route.rank());
  append_bytes(key, route.actions.data(), route.actions.size());
  append_bytes(key, route.bindings.data(), route.bindings.size());
  for (const Route::Slot& slot : route.slots) key += static_cast<char>(slot.operand->layout.dtype);
  for (const Action& action : route.actions) {
    if (action.stage != Route::none) append_code(key, route.kernel_of(action));
  }
  return key;
}

std::string source_of(const Route& route, const Tiling& tiling, const RouteVariant& variant) {
  const Shape& lengths = route.form->lengths;
  return fmt::format(
      R"(#include "fft/cuda/passes.h"

namespace abreast::kernels {{

struct Route {{
  using T = {type};
  static constexpr int rank = {rank}, size = {size}, passes = {passes}, threads = {threads};
  static constexpr int slots = {slots}, constants = {constants}, moves = {moves};
  static constexpr int batch_rank = {batch_rank}, counter_count = {counters};
  static constexpr bool has_members = {has_members};
  static constexpr uint64 dense = {dense}, touched_once = {touched_once};
  static constexpr int length(int axis) {{ return {lengths}; }}
  static constexpr int stride(int axis) {{ return {strides}; }}
}};
using Place = Point<Route::rank>;
using Value = Complex<Route::T>;

{sites}extern "C" __global__ void __launch_bounds__({threads}, {blocks}) run(const Work<Route> work) {{
  const Tile<Route> tile(work);
{body}}}

}}
)",
      fmt::arg("type", route.form->single_precision ? "float" : "double"),
      fmt::arg("rank", route.rank()), fmt::arg("size", product(lengths)),
      fmt::arg("passes", axes_of_passes(route).size()), fmt::arg("threads", tiling.threads),
      fmt::arg("slots", route.slots.size()), fmt::arg("constants", route.constants),
      fmt::arg("moves", route.moves.size() / route.rank()),
      fmt::arg("batch_rank", variant.batch_rank), fmt::arg("counters", route_counters),
      fmt::arg("has_members", variant.has_members != 0), fmt::arg("dense", variant.dense),
      fmt::arg("touched_once", variant.touched_once), fmt::arg("lengths", choice_by_axis(lengths)),
      fmt::arg("strides", choice_by_axis(dense_strides(lengths, axis_order(lengths.size())))),
      fmt::arg("sites", sites_of(route)), fmt::arg("blocks", tiling.blocks_on_multiprocessor),
      fmt::arg("body", passes_of(route, tiling)));
}

std::vector<std::complex<long double>> twiddles_for(std::span<const int> radices) {
  std::vector<std::complex<long double>> table;
  int done = radices[0];
  for (const int radix : radices.subspan(1)) {
    for (int power = 1; power < radix; power *= 2) {
      for (int k = 0; k < done; ++k) {
        table.push_back(
            std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k * power / (done * radix)));
      }
    }
    done *= radix;
  }
  return table;
}

}  // namespace abreast::detail
