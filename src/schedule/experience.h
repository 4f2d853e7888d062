#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "schedule/device_list.h"
#include "schedule/moments.h"
#include "schedule/series.h"
#include "schedule/step.h"

namespace abreast::detail {

/// What foreign code is taken to do until it has run: enough to be worth a split.
inline constexpr double operations_of_unknown_code = 1e12;

/// With whom a device runs a step.
enum class Company : std::uint8_t {
  alone,
  shared,
  /// Shared, and the devices slow each other: they copy from the host, or wait for each other.
  crowded,
};

/// The timing of one share. A GPU may not have reached its moments yet.
struct Sample {
  Device* device = nullptr;
  Company company = Company::alone;
  bool streamed = false;
  bool scouting = false;
  double amount = 0;           ///< its part of `Cost::amount`
  double traffic_seconds = 0;  ///< of its copies from and to the host, as the link says
  double preparing_seconds = 0;
  std::shared_ptr<const Moments> moments = nullptr;
};

/// Where a step would like its inputs, and what it loses anywhere else.
struct Wish {
  const Device* device = nullptr;
  double seconds = 0;
};

/// What has been learned about one form of step on one set of devices. Lock it for all but the
/// static functions and `add`.
class Experience {
 public:
  struct Expectation {
    double seconds = 0;  ///< for all rows, without launch and transfers
    double traffic_factor = 1;
  };

  /// How the step was placed the last time that this was thought through.
  struct Habit {
    Shares shares;
    Company company = Company::alone;
    double seconds = 0;
    int runs_left = 0;            ///< for which that stands without another look
    std::uint64_t situation = 0;  ///< in which it stands
    float credit = 0;             ///< that the inputs earn at each run
    Wish wish;
    std::uint64_t last_run_at = 0;  ///< by `Hints::clock`
    /// For each set of devices that has had the step twice running, what it then spent on fetching
    /// inputs that had been written in between. Such moves, as of a halo, come back at each run.
    std::map<std::uint64_t, double> recurring_seconds;
  };

  static std::shared_ptr<Experience> of(const Step& step, const Devices& devices);
  /// Tells the form that made an array that the program has read it on the host.
  static void note_host_read(std::uint64_t form);
  static void note_wish(std::uint64_t form, const Wish& wish);

  explicit Experience(std::uint64_t form) : form_(form) {}

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

  std::uint64_t form() const { return form_; }
  Habit& habit() { return habit_; }

  /// Whether the program has read the last two results on the host.
  bool results_are_read() const { return read_before_ && read_since_; }
  /// Of the step that has read the last result, if that was in another plan.
  const Wish& readers_wish() const { return readers_wish_; }
  void count_run(double seconds);

  void add(Sample sample);
  /// Learns from the samples that are complete. It waits for others only as far as it must to keep
  /// the host from placing many runs blindly.
  void catch_up();

  Expectation expect(const Step& step, Device& device, Company company) const;
  /// For all rows, of which the parts would take `modelled` seconds one after another.
  double expect_streamed(const Step& step, const Device& device, Company company,
                         double modelled) const;
  /// Whether trials are over, and the last time was no surprise, for a device that runs it alone.
  bool is_sure_of(Device& device) const;

  /// How many rows of foreign code to try out on the host next; 0 once its cost is roughly known.
  Index rows_to_scout(const Step& step, const Device& host);

 private:
  struct Pace {
    Device* device = nullptr;
    bool crowded = false;
    Series seconds_per_amount = {};
    Series traffic_factor = {};
    Series streamed_per_amount = {};  ///< copies and all, as they overlap
    double last_seconds = 0;          ///< as for all rows
    double last_seen_at = 0;          ///< in terms of `seconds_spent_`
    double move_seconds = 0;          ///< that its first run has spent on bringing the data
    int times_forgotten = 0;
    int preparing_runs = 0;  ///< in a row
  };

  const Pace* find(const Device& device, bool crowded) const;
  void learn(const Sample& sample);
  void forget_idle_devices();
  double guess_for_foreign_code(const Step& step, const Device& device) const;
  double judge(Series Pace::* series, const Step& step, const Device& device, Company company,
               double expected, double extra = 0) const;
  static bool is_enough(const Series& series, const Pace& pace);

  const std::uint64_t form_;
  std::atomic<bool> read_since_ = false;  // the last run

  std::mutex mutex_;  // guards all below
  bool read_before_ = false;
  Wish readers_wish_;
  Habit habit_;
  std::int64_t runs_ = 0;
  double seconds_spent_ = 0;
  double amount_ = 0;  // of a whole step
  std::vector<Pace> paces_;
  std::deque<std::pair<std::int64_t, Sample>> pending_;  // with their runs

  Index scouted_rows_ = 0;
  bool scouted_ = false;
  std::optional<double> scouted_operations_;  // per amount
};

}  // namespace abreast::detail
