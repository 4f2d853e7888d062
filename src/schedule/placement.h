#pragma once

#include <memory>
#include <optional>
#include <span>

#include "schedule/outlook.h"

namespace abreast::detail {

/// Which devices run which rows of a step, and how.
struct Placement {
  Shares shares;
  double seconds = 0;  ///< as expected; 0 if nothing had to be expected
  Destinations destinations = {};
  /// If it is to be timed: who wants to know, and under which conditions it ran.
  std::shared_ptr<Experience> learner = nullptr;
  Company company = Company::alone;
  bool scouting = false;
  Link link_to_host = {};  ///< as it was expected
  std::span<const ListedDevice> listed = {};
};

/// Places the steps of one plan, in their order.
class Placer {
 public:
  explicit Placer(DeviceList& list) : list_(list) {}

  /// Places some of `rows` of the step `upcoming(0)`, from their first on: all of them, unless
  /// their cost has to be found out first. `position` is that of the step in the plan.
  /// Without the `barred` devices; if that leaves none, there are no shares.
  Placement place(Upcoming upcoming, std::size_t position, Range rows,
                  std::span<const Device* const> barred);

 private:
  /// No shares mean that the list has grown, and that the step has to be placed anew.
  Placement choose(Upcoming upcoming, std::size_t position, Range rows, const Devices& devices);
  Placement place_by_experience(Upcoming upcoming, std::size_t position, Range rows,
                                const Devices& devices);
  /// An era is a stretch of steps with one outlook.
  void enter_era_of(std::size_t position);

  DeviceList& list_;
  const Device* busy_device_ = nullptr;
  std::uint32_t era_ = 0;
  std::size_t era_start_ = 0;
  std::unique_ptr<Outlook> outlook_;
  std::size_t outlook_start_ = 0;
};

/// For the slowest share.
double expected_seconds(const Step& step, const Placement& placement);

}  // namespace abreast::detail
