#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "devices/opening.h"
#include "schedule/moments.h"
#include "schedule/step.h"
#include "support/preparation.h"
#include "support/time_inside.h"

namespace abreast::detail {

/// A step that is about to run, or with none, a copy to where the program reads.
struct Occasion {
  const Step* step = nullptr;
  std::uint64_t form = 0;
  std::span<const Share> shares;
  std::span<const ListedDevice> listed = {};  ///< those that it could have had
  bool continues = false;                     ///< it is a later piece of a long step
  /// Of the chain of steps that it ends, once a journal has found that.
  mutable std::optional<std::int64_t> chain = {};
};

/// What a device has done for it, or has been asked to.
struct Outcome {
  Share share;
  Index bytes_moved = 0;
  Preparation preparation = {};
  std::shared_ptr<const Moments> moments = nullptr;  ///< if it was timed
  std::optional<bool> has_orderly_indices = {};      ///< if they were looked at
};

/// Is told of steps as they run. Threads may share one.
class Journal {
 public:
  /// How closely it wants a step watched. Each includes those before.
  enum class Interest : std::uint8_t { counts, large_copies, times, indices };

  Journal() = default;
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  virtual ~Journal() = default;

  Interest interest_in(const Occasion& occasion) {
    const Interest own = is_closed_ ? Interest::counts : own_interest_in(occasion);
    return enclosing_ ? std::max(own, enclosing_->interest_in(occasion)) : own;
  }

  /// Shares that have failed have no outcome.
  void add(const Occasion& occasion, std::span<const Outcome> outcomes) {
    if (!is_closed_) note(occasion, outcomes);
    if (enclosing_) enclosing_->add(occasion, outcomes);
  }

  /// A journal also tells the one that encloses it, if any.
  void enclose_in(std::shared_ptr<Journal> enclosing) {
    enclosing_ = std::move(enclosing);
    inside_.enclose_in(enclosing_ ? &enclosing_->inside_ : nullptr);
  }

  /// It notes no more. Journals may close in any order, and on any thread.
  void close() { is_closed_ = true; }

  /// The chain without its closed journals. It must be idle.
  static std::shared_ptr<Journal> without_closed(std::shared_ptr<Journal> chain) {
    while (chain && chain->is_closed_) chain = std::shared_ptr(chain->enclosing_);
    if (chain && chain->enclosing_) chain->enclose_in(without_closed(chain->enclosing_));
    return chain;
  }

  TimeInside& time_inside() { return inside_; }

 private:
  virtual Interest own_interest_in(const Occasion& occasion) = 0;
  virtual void note(const Occasion& occasion, std::span<const Outcome> outcomes) = 0;

  std::shared_ptr<Journal> enclosing_;
  TimeInside inside_;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace abreast::detail
