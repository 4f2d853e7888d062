#pragma once

#include <string_view>
#include <vector>

#include "particles/worker.h"
#include "schedule/device_list.h"

namespace abreast::detail {

/// What a job on particles is expected to take.
struct Demand {
  Index particles = 0;
  DType dtype = DType::float64;
  double bytes_per_particle = 0;
  // To find the forces once:
  double operations = 0;  ///< counted so that a device's peak rate gives the time
  double launches = 0;

  double repeats = 1;

  double seconds_at(const Speeds& speeds) const;
  double seconds_on(const Device& device) const;
};

/// How the particles are to be divided, as parts of the whole for each member.
struct Quotas {
  std::vector<double> parts = {};
  std::vector<double> most_parts;  ///< that their memories allow
  bool are_fixed = false;

  /// In proportion to `wishes`, as far as the memories allow.
  void follow(std::vector<double> wishes);
};

/// The devices that hold some particles.
class Workforce {
 public:
  /// Those of this thread's list that can run `task`, and together finish first. If the thread has
  /// joined other ranks, theirs are members too.
  Workforce(const Demand& demand, const Task& task);

  /// In this process.
  const std::vector<Device*>& devices() const { return devices_; }
  const Quotas& quotas() const { return quotas_; }
  /// Of the first member, for choices that all must make alike.
  const Speeds& leading_speeds() const { return leading_speeds_; }

  /// The rows of the user's arrays that a member reads and writes.
  Range rows_of(Index member) const;
  /// A row-major array with a row for each particle, as a `Loader` can read it.
  View to_load(View array) const;
  /// A new one for an `Unloader`.
  View new_array(const Shape& shape, DType dtype) const;

  /// Runs `job` for all members at once, as one step of a report. It returns the number of
  /// particles that its member has. GPUs may still be at work afterwards.
  void run(std::string_view name, FunctionRef<Index(Worker&)> job) const;

 private:
  void add_other_ranks();
  std::vector<Range> rows_of_ranks() const;

  std::shared_ptr<Ranks> ranks_;  ///< null if there are no others
  std::vector<Range> members_of_ranks_;
  Index particles_;
  Speeds leading_speeds_;
  std::vector<Device*> devices_;
  Quotas quotas_;
  DType dtype_;
};

}  // namespace abreast::detail
