#include "digest.h"

#include "abreast/creation.h"
#include "abreast/elementwise.h"
#include "abreast/reductions.h"
#include "abreast/views.h"
#include "support/disk_cache.h"

namespace abreast::cli {
namespace {

Array words_of(const Array& x) {
  if (itemsize(x.dtype()) < 4) return reshape(astype(x, DType::uint32), {-1});
  detail::View view = (is_contiguous(x) ? x : copy(x, Order::row_major)).view();
  const Index each = itemsize(x.dtype()) / 4;
  return Array(
      {{DType::uint32, view.offset * each, {x.size() * each}, {1}}, std::move(view.storage)});
}

/// Each word is scrambled with its place, one to one. So a change of one word always shows.
std::uint64_t checksum_of(const Array& x) {
  const Scalar odd = std::uint64_t{0x9e3779b97f4a7c15};
  const Array words = words_of(x);
  Array terms = astype(words, DType::uint64) + arange(0, words.size(), 1, DType::uint64) * odd;
  for (int round = 0; round < 3; ++round) terms = (terms ^ (terms >> 29)) * odd;
  const Array total = sum(std::move(terms));
  return total.item<std::uint64_t>();
}

}  // namespace

std::string digest_of(std::initializer_list<std::optional<Array>> arrays, std::string text) {
  for (const std::optional<Array>& x : arrays) {
    text += '\n';
    if (x && x->size() > 0) text += to_string(x->shape()) + std::to_string(checksum_of(*x));
  }
  return detail::digest(text);
}

}  // namespace abreast::cli
