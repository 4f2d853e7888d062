#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>

#include "call.h"
#include "error.h"

namespace abreast::matlab {

/// Things that the interpreter's objects know by number. The number is a call's first argument.
template <class T>
class Roster {
 public:
  /// Never destroyed, because objects are still released while the process ends.
  static Roster& all() {
    static auto* const roster = new Roster;
    return *roster;
  }

  Index add(T thing) {
    things_.emplace(++last_, std::move(thing));
    return last_;
  }

  const T& find(const Call& call, std::string_view noun) const {
    const auto found = things_.find(call.integer(0));
    if (found == things_.end()) fail("this {} has been freed", noun);
    return found->second;
  }

  void free(const Call& call) { things_.erase(call.integer(0)); }

 private:
  std::unordered_map<Index, T> things_;
  Index last_ = 0;
};

}  // namespace abreast::matlab
