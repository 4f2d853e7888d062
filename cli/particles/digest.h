#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "abreast/creation.h"
#include "abreast/views.h"
#include "graph/build.h"
#include "support/disk_cache.h"

namespace abreast::cli {

/// 32 hexadecimal digits that stand for the shapes and bits of some arrays, and for a text.
inline std::string digest_of(std::initializer_list<std::optional<Array>> arrays, std::string text) {
  for (const std::optional<Array>& x : arrays) {
    text += '\n';
    if (!x || x->size() == 0) continue;
    const Array dense = is_contiguous(*x) ? *x : copy(*x, Order::row_major);
    text += to_string(x->shape());
    detail::read_on_host(dense.view(), [&](const std::byte* first) {
      const auto bytes = static_cast<std::size_t>(x->size() * itemsize(x->dtype()));
      text += detail::digest({reinterpret_cast<const char*>(first), bytes});
    });
  }
  return detail::digest(text);
}

}  // namespace abreast::cli
