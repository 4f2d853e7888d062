#include "call.h"

#include <strings.h>

#include <algorithm>

#include "native.h"

namespace abreast::matlab {
namespace {

/// More would only take memory.
constexpr Index most_dims = 64;

}  // namespace

Call::Call(std::span<const mxArray* const> arguments, std::span<mxArray*> results)
    : results_(results) {
  arguments_.reserve(arguments.size());
  bool is_traced = false;
  for (const mxArray* raw : arguments) {
    const Array& array = arguments_.emplace_back(Argument{raw, held_array(raw)}).array;
    if (!array) continue;
    if (mxIsUint64(raw)) return_fields();
    has_elements_ |= array.facts().is_element;
    is_traced |= array.is_traced();
  }
  if (!is_traced) return;
  // A scalar's axes would pass to the result, and a pair law's values must keep their shape.
  for (auto& [raw, array] : arguments_) {
    if (array && array.is_scalar() && !array.is_traced())
      array = with_facts(reshaped(array, {}), array.facts());
  }
}

void Call::expect(std::size_t least, std::size_t most) const {
  if (count() < least) fail("too few arguments");
  if (count() <= most) return;
  if (is_text(count() - 1)) decline(fmt::format("options such as '{}'", text(count() - 1)));
  fail("too many arguments");
}

const mxArray* Call::raw(std::size_t i) const {
  if (i >= count()) fail("too few arguments");
  return arguments_[i].raw;
}

bool Call::is_given(std::size_t i) const {
  return i < count() && (is_ours(i) ? array(i).dims() != Dims{0, 0} : !is_null(raw(i)));
}

Array Call::array(std::size_t i) const { return is_ours(i) ? arguments_[i].array : upload(raw(i)); }

const mxArray* Call::native(std::size_t i) const {
  return is_ours(i) ? download(array(i)) : raw(i);
}

// MATLAB's "strings" are objects.
bool Call::is_text(std::size_t i) const {
  return i < count() && !is_ours(i) && (mxIsChar(raw(i)) || is_object_of(raw(i), "string"));
}

std::string Call::text(std::size_t i) const {
  return text_of(is_object_of(raw(i), "string") ? evaluate("char", {raw(i)}) : raw(i));
}

Ints Call::integers(std::size_t i) const {
  if (is_text(i)) decline(fmt::format("options such as '{}'", text(i)));
  Ints values;
  for (const double number : numbers_of(native(i))) {
    if (!is_whole(number)) fail("argument {} must hold whole numbers, not {}", i + 1, number);
    values.push_back(static_cast<Index>(number));
  }
  return values;
}

Index Call::integer(std::size_t i) const {
  const Ints values = integers(i);
  if (values.size() != 1) fail("argument {} must be one number", i + 1);
  return values[0];
}

Ints Call::dims(std::size_t i) const {
  Ints values = integers(i);
  if (values.empty()) fail("argument {} must name a dimension", i + 1);
  for (Index& dim : values) {
    if (dim < 1 || dim > most_dims) fail("a dimension is from 1 to {}, not {}", most_dims, dim);
    --dim;
  }
  return values;
}

Index Call::dim(std::size_t i) const {
  const Ints values = dims(i);
  if (values.size() != 1) fail("argument {} must be one dimension", i + 1);
  return values[0];
}

Dims Call::sizes(std::size_t first) const {
  Dims dims;
  if (count() == first + 1) {
    dims = integers(first);
    if (dims.size() < 2) dims = Dims(2, dims.empty() ? 0 : dims[0]);
  } else {
    for (std::size_t i = first; i < count(); ++i) dims.push_back(integer(i));
  }
  for (Index& length : dims) length = std::max<Index>(length, 0);
  return trimmed(dims);
}

bool Call::take(std::string_view option) {
  for (std::size_t i = 1; i < count(); ++i) {
    if (is_text(i) && strcasecmp(text(i).c_str(), std::string(option).c_str()) == 0) {
      arguments_.erase(arguments_.begin() + static_cast<Index>(i));
      return true;
    }
  }
  return false;
}

bool Call::has_prototype() const {
  const std::size_t last = count() - 1;
  return count() >= 2 && is_ours(last) && is_text(last - 1) && text(last - 1) == "like";
}

Array Call::take_prototype() {
  if (!has_prototype()) return {};
  Array prototype = array(count() - 1);
  drop_from(count() - 2);
  return prototype;
}

void Call::give(const Array& x, Write write) {
  if (given_ >= results_.size()) return;
  Facts facts = x.facts();
  facts.is_element = has_elements_;
  mxArray* fields =
      hold(x.facts().is_element == has_elements_ ? x : with_facts(x, facts), std::move(write));
  give(returns_fields_ ? fields : object_of(fields));
}

void Call::give(mxArray* native) {
  if (given_ < results_.size()) results_[given_++] = native;
}

void Call::give_native(const Array& x) {
  if (x.is_traced()) return give(x);
  give(download(x));
}

void Call::require_all_given() const {
  if (results_.size() > 1 && given_ < results_.size()) decline("so many results");
}

mxArray* Call::evaluate_natively(const char* function) const {
  std::vector<const mxArray*> natives(count());
  for (std::size_t i = 0; i < count(); ++i) natives[i] = native(i);
  return evaluate(function, natives);
}

}  // namespace abreast::matlab
