#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace abreast {

namespace detail {
class Ledger;
}  // namespace detail

/// What one device did for a step.
struct ShareRecord {
  std::string name;
  std::int64_t rows = 0;  ///< of one run, on average
  double seconds = 0;     ///< with its transfers and compiling
  /// Into this device's memory, and results that it sent to the host.
  std::int64_t bytes_moved = 0;
};

/// One run of a step or, in a long report, all runs of steps that are alike.
struct StepRecord {
  std::string name;    ///< "multiply", "abs+square", "fft2"; stages are joined by " > "
  double seconds = 0;  ///< of the slowest device
  std::vector<ShareRecord> devices;
  std::int64_t runs = 1;
  std::int64_t timed_runs = 0;  ///< short steps are timed only now and then
  /// "memory", "arithmetic", "launch", "scattered", "transfer", "compiling" or "unknown".
  std::string bound = {};
  /// The part that it reached of the device's measured bandwidth, rate or link; 0 if none applies.
  double of_ceiling = 0;
};

/// A reason why the program is slow.
struct Finding {
  std::string kind;    ///< "launch_bound", "transfer_bound", ...
  std::string text;    ///< with the cure
  double seconds = 0;  ///< roughly, that are at stake
};

/// A stretch of one device's time.
struct Activity {
  std::string step;
  std::string device;
  std::string kind;  ///< "compute", "transfer" or "compile"
  double start = 0;  ///< in seconds from that of the report
  double seconds = 0;
  std::int64_t rows = 0;
  bool is_estimated = false;
};

struct Report {
  double seconds = 0;            ///< by the clock
  double host_seconds = 0;       ///< of those, in the program's own code and in recording calls
  double copy_seconds = 0;       ///< and in copies from and to its own memory and files
  std::int64_t launches = 0;     ///< shares of steps that ran
  std::int64_t compiles = 0;     ///< GPU kernels that were in no cache
  std::int64_t bytes_moved = 0;  ///< between memories; the step "read" brings results to the host
  /// One by one if there are up to 256. Otherwise those that are alike are added up.
  std::vector<StepRecord> steps;
  std::vector<Finding> findings;   ///< the weightiest first
  std::vector<Activity> timeline;  ///< of the first 4096 launches
};

/// For people: a table in which like steps are added up, and the findings.
std::string to_string(const Report& report);

/// Writes the timeline as JSON in the Trace Event Format, which Perfetto opens.
void save_trace(const std::filesystem::path& path, const Report& report);

/// Records this thread's steps, until it is stopped or ends.
class [[nodiscard]] Explanation {
 public:
  Explanation();
  Explanation(const Explanation&) = delete;
  Explanation& operator=(const Explanation&) = delete;
  ~Explanation();

  /// Finishes this thread's work, and records no more.
  void stop();

  /// All so far. Unless it has been stopped, this finishes this thread's work first. The first
  /// report on a machine measures the devices' ceilings.
  Report report() const;

 private:
  std::shared_ptr<detail::Ledger> ledger_;
  bool is_recording_ = true;
};

/// `const auto explanation = explain();`. ABREAST_EXPLAIN=1 prints a whole program's report at
/// exit.
inline Explanation explain() { return {}; }

}  // namespace abreast
