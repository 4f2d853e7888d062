// Reading, writing and deleting by subscripts.

#include <algorithm>
#include <ranges>

#include "classes.h"
#include "functions.h"
#include "native.h"
#include "subscript.h"

namespace abreast::matlab {
namespace {

using Subscripts = std::vector<Subscript>;

/// The cell of subscripts of one level of what `subsref` is given.
const mxArray* level_of(const mxArray* levels, std::size_t level) {
  const auto field = [&](const char* name) {
    const mxArray* value =
        mxIsStruct(levels) ? mxGetField(levels, static_cast<mwIndex>(level), name) : nullptr;
    if (value == nullptr) fail("expected a struct with the fields type and subs");
    return value;
  };
  if (text_of(field("type")) != "()" || !mxIsCell(field("subs")))
    fail("an array is indexed with (), and has no fields or cells");
  return field("subs");
}

Subscripts subscripts_of(const mxArray* cell) {
  Subscripts subscripts;
  for (std::size_t i = 0; i < mxGetNumberOfElements(cell); ++i)
    subscripts.emplace_back(mxGetCell(cell, static_cast<mwIndex>(i)));
  return subscripts;
}

/// As so many subscripts see them: the last runs over all that is left.
Dims folded(Dims dims, std::size_t count) {
  for (; dims.size() > count; dims.pop_back()) dims[dims.size() - 2] *= dims.back();
  dims.resize(count, 1);
  return dims;
}

template <class Member>
Dims each(const Subscripts& subscripts, Member member) {
  Dims values;
  for (const Subscript& subscript : subscripts) values.push_back(subscript.*member);
  return values;
}

void require_inside(const Subscripts& subscripts, const Dims& extents, const Dims& dims) {
  for (std::size_t i = 0; i < subscripts.size(); ++i) {
    if (subscripts[i].reach <= extents[i]) continue;
    fail("subscript {} reaches {}, but can be at most {} for a {} array", i + 1,
         subscripts[i].reach, extents[i], to_string(dims));
  }
}

/// The view of what the slices select. Dimensions that have lists stay whole.
Array sliced(const Array& x, const Subscripts& subscripts) {
  std::vector<abreast_selector> selectors;
  for (const Subscript& subscript : std::views::reverse(subscripts))
    selectors.push_back(subscript.slice());
  return make(abreast_at, x, selectors.data(), selectors.size());
}

Dims linear_result(const Dims& source, const Subscript& subscript) {
  if (subscript.is_colon || !is_line(source) || !(is_line(subscript.dims) || subscript.count == 1))
    return subscript.dims;
  Dims dims = source;
  dims[default_dim(source)] = subscript.count;
  return dims;
}

Array read(const Array& x, Subscripts subscripts) {
  if (subscripts.empty()) return x;
  const Dims dims = x.dims();
  const Dims extents = folded(dims, subscripts.size());
  for (std::size_t i = 0; i < subscripts.size(); ++i) subscripts[i].fit_colon(extents[i]);
  require_inside(subscripts, extents, dims);
  const Dims result = trimmed(subscripts.size() == 1 ? linear_result(dims, subscripts[0])
                                                     : each(subscripts, &Subscript::count));
  if (product(result) == 0) return filled(result, 0, x.dtype());

  Array part = sliced(reshaped(x, extents), subscripts);
  bool is_view = true;
  for (Index dim = 0; dim < std::ssize(subscripts); ++dim) {
    if (!subscripts[dim].list) continue;
    part = make(abreast_take, part, subscripts[dim].list, axis_of(dim));
    is_view = false;
  }
  // A small view would keep all of `x` alive, and make the next write to `x` copy it. The copy
  // fuses with what reads it.
  if (is_view && part.numel() < x.numel()) part = copy(part);
  return nonnegative(reshaped(part, result), x.facts().is_nonnegative);
}

Array subsref(const Call& call) {
  call.expect(2, 2);
  Array x = call.array(0);
  for (std::size_t level = 0; level < mxGetNumberOfElements(call.raw(1)); ++level) {
    Subscripts subscripts = subscripts_of(level_of(call.raw(1), level));
    if (level == 0 && subscripts.size() < x.dims().size() && !x.is_dense())
      x = densify(call.raw(0));
    x = read(x, std::move(subscripts));
  }
  return x;
}

Array without(const Array& x, Subscripts subscripts) {
  const Dims dims = x.dims();
  const Dims extents = folded(dims, subscripts.size());
  for (std::size_t i = 0; i < subscripts.size(); ++i) subscripts[i].fit_colon(extents[i]);
  require_inside(subscripts, extents, dims);
  if (subscripts.size() == 1 && subscripts[0].is_colon) return filled({0, 0}, 0, x.dtype());

  if (subscripts.size() > 1 && subscripts.size() < dims.size())
    decline("deletions with fewer subscripts than dimensions", "a colon for each");

  const auto kept_along = [&](Index dim) {
    const Array is_kept = filled({extents[dim]}, 1, ABREAST_BOOL);
    const Array positions = subscripts[dim].positions();
    const abreast_selector selector = {ABREAST_ARRAY, 0, 0, 0, positions.handle()};
    check(abreast_scatter(is_kept.handle(), &selector, 1, filled({}, 0, ABREAST_BOOL).handle()));
    return make(abreast_flatnonzero, is_kept);
  };
  // Subscripts that select all of their dimension count as colons.
  Ints named;
  for (Index dim = 0; dim < std::ssize(subscripts); ++dim) {
    if (subscripts[dim].is_colon) continue;
    if (subscripts[dim].count == 0) return x;
    named.push_back(dim);
  }
  Ints partial = named;
  std::erase_if(partial, [&](Index dim) { return kept_along(dim).numel() == 0; });
  if (partial.size() > 1) fail("to delete, all subscripts but one must be colons");
  const Index dim = !partial.empty() ? partial[0] : !named.empty() ? named[0] : 0;

  const Array kept = kept_along(dim);
  Array rest = make(abreast_take, reshaped(x, extents), kept, axis_of(dim));
  if (subscripts.size() > 1) return rest;
  return reshaped(rest, dims.size() == 2 && dims[1] == 1 && dims[0] != 1 ? Dims{kept.numel(), 1}
                                                                         : Dims{1, kept.numel()});
}

/// In an array with no extents yet, colons take theirs from the values.
void fit_colons_to(const Dims& values, Subscripts& subscripts) {
  const auto is_scalar = [](const Subscript& s) { return !s.is_colon && s.count == 1; };
  const auto wide = std::ssize(subscripts) - std::ranges::count_if(subscripts, is_scalar);
  Dims dims = values;
  if (wide < std::ssize(dims)) std::erase(dims, 1);
  Index next = 0;
  for (Subscript& subscript : subscripts) {
    if (!is_scalar(subscript)) subscript.fit_colon(extent(dims, next++));
  }
}

void require_fit(const Array& values, const Subscripts& subscripts) {
  const Dims counts = each(subscripts, &Subscript::count);
  Dims wanted = counts;
  Dims given = subscripts.size() == 1 ? Dims{values.numel()} : values.dims();
  std::erase(wanted, 1);
  std::erase(given, 1);
  if (!values.is_scalar() && given != wanted && (values.numel() > 0 || product(counts) > 0)) {
    fail("{} values do not fit the {} elements that are selected", to_string(values.dims()),
         to_string(counts));
  }
}

/// The dimensions with room for all subscripts.
Dims grown(const Dims& dims, const Subscripts& subscripts) {
  const Dims extents = folded(dims, subscripts.size());
  Dims needed = extents;
  for (std::size_t i = 0; i < needed.size(); ++i)
    needed[i] = std::max(needed[i], subscripts[i].reach);
  if (needed == extents) return dims;
  if (subscripts.size() >= dims.size()) return needed;
  if (subscripts.size() == 1 && dims.size() == 2) {
    if (dims[0] <= 1) return {1, needed[0]};
    if (dims[1] == 1) return {needed[0], 1};
  }
  fail("it is not clear along which dimension the {} array is to grow", to_string(dims));
}

Array padded(const Array& x, const Dims& dims) {
  Array larger = filled(dims, 0, x.dtype());
  if (x.numel() == 0) return larger;
  std::vector<abreast_selector> corner;
  for (const Index length : reversed(folded(x.dims(), dims.size())))
    corner.push_back({ABREAST_SLICE, 0, length, 1, nullptr});
  check(abreast_scatter(larger.handle(), corner.data(), corner.size(),
                        with_rank(x, std::ssize(dims)).handle()));
  return larger;
}

void write(const Array& x, const Subscripts& subscripts, const Array& values) {
  const Array whole = reshaped(x, folded(x.dims(), subscripts.size()));
  const Array fitted =
      values.facts().number
          ? values
          : reshaped(values, values.is_scalar() ? Dims() : each(subscripts, &Subscript::count));
  if (std::ranges::none_of(subscripts,
                           [](const Subscript& s) { return static_cast<bool>(s.list); }))
    return check(abreast_assign(sliced(whole, subscripts).handle(), fitted.handle()));

  // The library pairs its lists off, so each gets an axis of its own.
  std::vector<Array> lists;
  std::vector<abreast_selector> selectors;
  for (Index dim = std::ssize(subscripts) - 1; dim >= 0; --dim) {
    Dims line(dim + 1, 1);
    line.back() = subscripts[dim].count;
    lists.push_back(reshaped(subscripts[dim].positions(), line));
    selectors.push_back({ABREAST_ARRAY, 0, 0, 0, lists.back().handle()});
  }
  check(abreast_scatter(whole.handle(), selectors.data(), selectors.size(), fitted.handle()));
}

/// For `A(mask) = scalar`, which needs no count.
Array lone_mask(const mxArray* cell, const Array& x) {
  if (mxGetNumberOfElements(cell) != 1) return {};
  const mxArray* subscript = mxGetCell(cell, 0);
  const Array mask = mxIsLogical(subscript) ? upload(subscript) : held_array(subscript);
  const bool fits = mask && mask.dtype() == ABREAST_BOOL && mask.numel() == x.numel();
  if (!fits) return {};
  return mask.dims() == x.dims() ? mask : reshaped(mask, x.dims());
}

const mxArray* begin_write(Call& call) {
  call.return_fields();  // a variable that does not exist yet has no token
  if (mxGetNumberOfElements(call.raw(1)) != 1) fail("an array takes one list of subscripts");
  const mxArray* cell = level_of(call.raw(1), 0);
  if (mxIsEmpty(cell)) fail("a subscript is needed");
  return cell;
}

Array delete_elements(Call& call) {
  return without(call.array(0), subscripts_of(begin_write(call)));
}

void subsasgn(Call& call) {
  const mxArray* cell = begin_write(call);
  Array x = call.array(0);

  // An array keeps its class, but a variable that does not exist yet comes as a native `[]`.
  const bool is_blank = x.dims() == Dims{0, 0};
  Array values = call.array(2);
  if (is_blank && !call.is_ours(0)) x = filled({0, 0}, 0, values.dtype());
  values = cast(values, x.dtype());
  if (is_complex(values.dtype())) x = converted(x, values.dtype());
  const bool is_nonnegative = x.facts().is_nonnegative && values.facts().is_nonnegative;

  if (const Array mask = values.is_scalar() ? lone_mask(cell, x) : Array())
    return call.give(nonnegative(where(mask, values, x), is_nonnegative));

  Subscripts subscripts = subscripts_of(cell);
  const Dims extents = folded(x.dims(), subscripts.size());
  for (std::size_t i = 0; i < subscripts.size(); ++i) subscripts[i].fit_colon(extents[i]);
  if (is_blank && subscripts.size() > 1) fit_colons_to(values.dims(), subscripts);
  require_fit(values, subscripts);
  if (const Dims dims = grown(x.dims(), subscripts); dims != x.dims()) x = padded(x, dims);
  if (product(each(subscripts, &Subscript::count)) == 0) return call.give(x);
  // A step is done many times, so it must leave the old array as it is.
  const auto is_traced = [](const Subscript& s) { return s.list && s.list.is_traced(); };
  if (x.is_traced() || values.is_traced() || std::ranges::any_of(subscripts, is_traced)) {
    x = copy(x);
    write(x, subscripts, values);
    return call.give(x);
  }
  call.give(with_facts(x, {.is_nonnegative = is_nonnegative}),
            [=](const Array& target) { write(target, subscripts, values); });
}

/// For our arrays as subscripts of the interpreter's.
void subsindex(Call& call) {
  if (call.array(0).is_traced())
    fail(
        "inside a step, an array that its values index must be ours; make it one with "
        "abreast.array");
  const Subscript subscript(call.raw(0));
  call.give(download(reshaped(cast(subscript.positions(), ABREAST_FLOAT64), subscript.dims)));
}

void find(Call& call) {
  const bool from_end = call.take("last");
  call.take("first");
  call.expect(1, 2);
  const Array x = call.array(0);
  x.require_values();
  Array positions = make(abreast_flatnonzero, with_rank(x, 2));
  if (call.count() == 2) {
    const Index most = call.integer(1);
    if (most < 1) fail("the number to find must be positive");
    const abreast_selector some = {ABREAST_SLICE, from_end ? -most : 0,
                                   from_end ? ABREAST_NONE : most, 1, nullptr};
    positions = copy(make(abreast_at, positions, &some, std::size_t{1}));
  }
  const Dims dims = found_dims(x.dims(), positions.numel());
  const auto give = [&](const Array& places) {
    call.give(nonnegative(reshaped(cast(places, ABREAST_FLOAT64) + 1, dims)));
  };
  if (call.results_wanted() == 1) return give(positions);
  const Array rows = make(abreast_integer, x.dims()[0]);
  give(make(abreast_remainder, positions, rows));
  give(make(abreast_floor_divide, positions, rows));
  if (call.results_wanted() > 2)
    call.give(reshaped(make(abreast_take, reshaped(x, {x.numel()}), positions, Index{0}), dims));
}

}  // namespace

Functions indexing_functions() {
  return {{"subsref", giving(subsref)},
          {"subsasgn", subsasgn},
          {"delete", giving(delete_elements)},
          {"subsindex", subsindex},
          {"find", find}};
}

}  // namespace abreast::matlab
