#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace abreast::detail {

/// The few most recently used values. It does no locking.
template <class Key, class Value, std::size_t Capacity>
class LruCache {
 public:
  /// The reference holds until the next call.
  template <class Make>
  Value& find_or_make(const Key& key, Make make) {
    auto found = std::ranges::find(entries_, key, &std::pair<Key, Value>::first);
    if (found == entries_.end()) {
      if (entries_.size() == Capacity) entries_.pop_back();
      found = entries_.emplace(entries_.end(), key, make());
    }
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().second;
  }

 private:
  std::vector<std::pair<Key, Value>> entries_;
};

}  // namespace abreast::detail
