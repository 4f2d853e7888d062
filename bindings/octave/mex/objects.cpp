#include "objects.h"

#include <optional>
#include <random>
#include <unordered_map>

#include "native.h"

namespace abreast::matlab {
namespace {

constexpr const char* class_name = "abreast_array";
constexpr int slot_bits = 24;

struct Slot {
  Array array;
  mxArray* releaser;  ///< kept for the slot's next array: making one would slow each call by 15%
};

struct DeferredWrite {
  std::size_t slot;
  Write write;
};

struct Registry {
  std::vector<Slot> slots;
  std::vector<std::size_t> free_slots;
  std::unordered_map<const void*, Index> slots_of_storage;
  std::optional<DeferredWrite> deferred;
  /// The high bits of all tokens, by which they differ from numbers and other processes' tokens.
  std::uint64_t mark = (std::uint64_t{1} << 39U) | std::random_device()();
};

// Never destroyed, because objects are still released while the process ends.
Registry& registry() {
  static auto* const one = new Registry();
  return *one;
}

void put(std::size_t slot, Array x) {
  auto& counts = registry().slots_of_storage;
  Array& held = registry().slots[slot].array;
  if (x) ++counts[abreast_storage_of(x.handle())];
  if (held) {
    const auto count = counts.find(abreast_storage_of(held.handle()));
    if (--count->second == 0) counts.erase(count);
  }
  held = std::move(x);
}

std::size_t take_free_slot() {
  Registry& all = registry();
  if (all.free_slots.empty()) {
    const std::size_t slot = all.slots.size();
    if (slot >> slot_bits != 0) fail("there can be at most {} arrays at once", slot);
    mxArray* releaser =
        evaluate("str2func", {mxCreateString(fmt::format("@() abreast_mex({})", slot).c_str())});
    mexMakeArrayPersistent(releaser);
    all.slots.push_back({{}, releaser});
    return slot;
  }
  const std::size_t slot = all.free_slots.back();
  all.free_slots.pop_back();
  return slot;
}

bool can_write_in_place(const Array& x) {
  return abreast_is_writable(x.handle()) && x.is_dense() &&
         registry().slots_of_storage[abreast_storage_of(x.handle())] == 1;
}

void replace_by_copy(std::size_t slot) {
  const Array& held = registry().slots[slot].array;
  const Array own = copy(held);
  own.facts() = held.facts();
  put(slot, own);
}

std::uint64_t bits_of(const mxArray* token) {
  return *static_cast<const std::uint64_t*>(mxGetData(token));
}

std::optional<std::size_t> slot_of(const mxArray* value) {
  if (!is_token(value)) {
    if (!is_object_of(value, class_name)) return std::nullopt;
    value = evaluate("abreast_token", {value});
    if (!is_token(value)) fail("this array belongs to another process; gather it there");
  }
  const std::size_t slot = bits_of(value) & ((std::uint64_t{1} << slot_bits) - 1);
  if (slot >= registry().slots.size() || !registry().slots[slot].array)
    fail("this array has been freed");
  return slot;
}

}  // namespace

mxArray* hold(const Array& x, Write write) {
  const std::size_t slot = take_free_slot();
  put(slot, x);
  if (write) registry().deferred = {slot, std::move(write)};
  mxArray* token = mxCreateNumericMatrix(1, 1, mxUINT64_CLASS, mxREAL);
  *static_cast<std::uint64_t*>(mxGetData(token)) = registry().mark << slot_bits | slot;

  // In `if a | b` and `switch a`, Octave looks at the struct's size to see if `a` is a scalar.
  const char* names[] = {"token", "life"};
  mxArray* fields = mxCreateStructMatrix(1, x.is_scalar() ? 1 : 2, 2, names);
  mxSetFieldByNumber(fields, 0, 0, token);
  mxSetFieldByNumber(fields, 0, 1, evaluate("onCleanup", {registry().slots[slot].releaser}));
  return fields;
}

void release(std::size_t slot) {
  Registry& all = registry();
  if (slot >= all.slots.size() || !all.slots[slot].array) return;
  put(slot, {});
  all.free_slots.push_back(slot);
  if (all.deferred && all.deferred->slot == slot) all.deferred.reset();
}

void settle() {
  const std::optional<DeferredWrite> deferred = std::exchange(registry().deferred, std::nullopt);
  if (!deferred) return;
  const auto& [slot, write] = *deferred;
  if (!can_write_in_place(registry().slots[slot].array)) replace_by_copy(slot);
  write(registry().slots[slot].array);
}

mxArray* object_of(const mxArray* fields) { return evaluate(class_name, {fields}); }

bool is_token(const mxArray* value) {
  return mxIsUint64(value) && mxGetNumberOfElements(value) == 1 &&
         bits_of(value) >> slot_bits == registry().mark;
}

Array held_array(const mxArray* value) {
  const std::optional<std::size_t> slot = slot_of(value);
  if (!slot) return {};
  const Array& held = registry().slots[*slot].array;
  held.facts().was_used = true;
  return held;
}

Array array_of(const mxArray* value) {
  const Array held = held_array(value);
  return held ? held : upload(value);
}

std::vector<Array> items_of(const mxArray* value) {
  if (!mxIsCell(value)) return {array_of(value)};
  std::vector<Array> items(mxGetNumberOfElements(value));
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = array_of(mxGetCell(value, static_cast<mwIndex>(i)));
  return items;
}

Array densify(const mxArray* value) {
  const std::optional<std::size_t> slot = slot_of(value);
  if (!slot) return upload(value);
  if (!registry().slots[*slot].array.is_dense()) replace_by_copy(*slot);
  return registry().slots[*slot].array;
}

}  // namespace abreast::matlab
