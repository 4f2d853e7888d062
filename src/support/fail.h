#pragma once

#include <fmt/format.h>

#include <utility>

#include "abreast/error.h"

namespace abreast::detail {

template <class... Args>
[[noreturn]] [[gnu::cold]] void fail(Error::Kind kind, fmt::format_string<Args...> text,
                                     Args&&... args) {
  throw Error(kind, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace abreast::detail
