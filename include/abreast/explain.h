#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace abreast {

namespace detail {
class Journal;
}

/// What one device did for a step.
struct ShareRecord {
  std::string name;
  std::int64_t rows = 0;
  double seconds = 0;  ///< with its transfers and compiling
  std::int64_t bytes_moved =
      0;  ///< into this device's memory, and results that it sent to the host
};

struct StepRecord {
  std::string name;  ///< "multiply", "abs+square", "fft2"; stages are joined by " > "
  double seconds = 0;
  std::vector<ShareRecord> devices;
};

struct Report {
  std::int64_t launches = 0;     ///< shares of steps that ran
  std::int64_t compiles = 0;     ///< GPU kernels that were in no cache
  std::int64_t bytes_moved = 0;  ///< between memories; the step "read" brings results to the host
  std::vector<StepRecord> steps;
  /// Those after the first 10,000, which count in the totals only.
  std::int64_t steps_left_out = 0;
};

/// A table for people, in which steps of one name and split are added up.
std::string to_string(const Report& report);

/// While it lives, records this thread's steps. Each then waits for its devices, to be timed.
class [[nodiscard]] Explanation {
 public:
  Explanation();
  Explanation(const Explanation&) = delete;
  Explanation& operator=(const Explanation&) = delete;
  ~Explanation();

  /// Runs this thread's recorded work, and gives all steps so far.
  Report report() const;

 private:
  std::shared_ptr<detail::Journal> journal_;
  std::shared_ptr<detail::Journal> previous_;
};

/// `const auto explanation = explain();`. ABREAST_EXPLAIN=1 prints a whole program's report at
/// exit.
inline Explanation explain() { return {}; }

}  // namespace abreast
