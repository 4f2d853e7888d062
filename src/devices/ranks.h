#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "abreast/distributed.h"
#include "abreast/error.h"
#include "devices/memory.h"
#include "devices/transport.h"

namespace abreast::detail {

/// The processes that have joined each other, for the one thread of each that did so.
///
/// All make the same calls in the same order. Each begins with a notice to every other rank, with
/// the call's name and any error. So a rank that fails or goes another way cannot go unseen.
class Ranks {
 public:
  using Bytes = std::span<const std::byte>;

  /// Every rank has got it.
  class SharedError : public Error {
    using Error::Error;
  };

  struct Received {
    Buffer buffer;  ///< in host memory: the parts one after another, in the order of the ranks
    std::vector<Range> from;
  };

  using Traffic = distributed::Traffic;

  /// What they agree on as they join.
  struct Terms {
    std::vector<double> shares = {};  ///< which add up to 1
    bool are_pinned = false;
    Index least_capacity = 0;
  };

  explicit Ranks(FunctionRef<Transport*(std::function<void()>)> connect);

  static inline std::atomic<bool> any_were_joined = false;
  /// Those that this thread's new arrays span. Null if there are none.
  static std::shared_ptr<Ranks>& of_this_thread();

  std::size_t rank() const { return transport_->rank(); }
  std::size_t size() const { return transport_->size(); }
  const Traffic& traffic() const { return traffic_; }
  const Terms& terms() const { return terms_; }
  void agree_on(Terms terms) { terms_ = std::move(terms); }

  /// Takes a part for each rank.
  Received all_to_all(std::string_view call, std::span<const Bytes> parts);

  /// What all ranks give, in their order.
  template <class T>
  std::vector<T> gather(std::string_view call, const std::vector<T>& own) {
    const Buffer all = all_to_all(call, std::vector(size(), std::as_bytes(std::span(own)))).buffer;
    return {pointer_to<T>(all.address()), pointer_to<T>(all.address() + all.bytes())};
  }

  /// The others must give none.
  std::string text_of_first(std::string_view call, const std::string& own) {
    return {std::from_range, gather(call, std::vector(std::from_range, own))};
  }

  /// Waits for all.
  void meet(std::string_view call) { all_to_all(call, std::vector<Bytes>(size())); }

  /// For what comes before a collective call. If it throws, so does the others' call.
  void prepare(FunctionRef<void()> work);
  /// Takes the place of this rank's next call.
  [[noreturn]] void raise_on_all(const std::exception_ptr& error);

  /// The last call. A `cause` tells the others that this rank has failed; with none, it throws if
  /// another has.
  void leave(const std::string& cause = {});

 private:
  struct Notice {
    char call[52] = {};
    bool leaves = false;
    std::uint8_t failure = 0;  ///< 1 more than the kind of error, whose text is then the message
    std::int16_t system_error = 0;
    Index bytes = 0;
  };

  static Notice notice_of(std::string_view call);
  Received announce(Notice own, std::span<const Bytes> parts);
  void require_same_calls(std::span<const Notice> notices);
  Received carry(std::span<const Notice> notices, std::span<const Bytes> parts);
  /// Returns whether all that has been started was done in time.
  bool wait(double seconds, bool may_sleep);
  [[noreturn]] void end_job(std::string_view cause, bool speaks = true);

  std::unique_ptr<Transport> transport_;
  std::thread::id thread_ = std::this_thread::get_id();
  Terms terms_;
  Traffic traffic_;
  bool have_left_ = false;
};

/// The longest of the joined ranks' times, so that they all decide alike by it.
double longest_of_ranks(double seconds, std::string_view call);

/// While it lives, this thread's new arrays are whole on each rank.
class Replicating {
 public:
  Replicating() : ranks_(std::move(Ranks::of_this_thread())) {}
  Replicating(const Replicating&) = delete;
  Replicating& operator=(const Replicating&) = delete;
  ~Replicating() { Ranks::of_this_thread() = std::move(ranks_); }

 private:
  std::shared_ptr<Ranks> ranks_;
};

}  // namespace abreast::detail
