#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "abreast/explain.h"

namespace abreast::detail {

/// Collects the records of steps. Threads may share one.
class Journal {
 public:
  /// A journal also tells the one that encloses it.
  explicit Journal(std::shared_ptr<Journal> enclosing = {}) : enclosing_(std::move(enclosing)) {}

  void add(const StepRecord& step, std::int64_t launches, std::int64_t compiles) {
    if (enclosing_ != nullptr) enclosing_->add(step, launches, compiles);
    const std::scoped_lock lock(mutex_);
    report_.launches += launches;
    report_.compiles += compiles;
    for (const ShareRecord& share : step.devices) report_.bytes_moved += share.bytes_moved;
    if (report_.steps.size() < most_steps) {
      report_.steps.push_back(step);
    } else {
      ++report_.steps_left_out;
    }
  }

  Report report() const {
    const std::scoped_lock lock(mutex_);
    return report_;
  }

 private:
  static constexpr std::size_t most_steps = 10'000;

  std::shared_ptr<Journal> enclosing_;
  mutable std::mutex mutex_;
  Report report_;
};

}  // namespace abreast::detail
