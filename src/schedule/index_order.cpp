#include "schedule/index_order.h"

#include <cstring>
#include <vector>

namespace abreast::detail {
namespace {

constexpr Index sampled_elements = 256;
constexpr std::int32_t longest_near_step = 16;

/// The differences of the lowest 32 bits tell enough.
bool is_orderly(const Argument& array, Range bytes) {
  const Index size = itemsize(array.layout->dtype);
  const Index count = std::min(bytes.size() / size, sampled_elements);
  const Index first = bytes.begin + (bytes.size() / size - count) / 2 * size;
  std::vector<std::byte> sample(count * size);
  copy_bytes(on_host(sample.data()), array.origin + first, count * size);
  Index jumps = 0;
  std::uint32_t before = 0;
  for (Index i = 0; i < count; ++i) {
    std::uint32_t value = 0;
    std::memcpy(&value, &sample[i * size], std::min<Index>(size, sizeof value));
    if (i > 0 && value - before + longest_near_step > 2 * longest_near_step) ++jumps;
    before = value;
  }
  return 4 * jumps < count;
}

}  // namespace

bool has_orderly_indices(const Step& step, std::span<const Argument> arguments, Range rows) {
  bool found = false;
  for (std::size_t i = 0; i < arguments.size() && !rows.empty(); ++i) {
    const Use& use = step.uses[i];
    if (use.storage == nullptr || use.access != Access::read || !is_integer(use.layout.dtype) ||
        !use.storage->is_contiguous() || use.bytes(rows).empty())
      continue;
    if (!is_orderly(arguments[i], use.bytes(rows))) return false;
    found = true;
  }
  return found;
}

}  // namespace abreast::detail
