#include "particles/workforce.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <ranges>

#include "distributed/spread.h"
#include "graph/build.h"
#include "schedule/crew.h"
#include "schedule/journal.h"
#include "support/fork.h"
#include "support/settings.h"

namespace abreast::detail {
namespace {

/// What several devices lose to meetings, ghosts and uneven shares.
constexpr double seconds_of_meetings = 300e-6;
constexpr double loss_in_team = 0.1;

double sum_of(const std::vector<double>& values) {
  return std::ranges::fold_left(values, 0.0, std::plus());
}

const Speeds& speeds_of(const Device& device) {
  return settings().repeatable ? device.described_speeds() : device.speeds();
}

double rate_of(const Speeds& speeds, DType dtype) {
  return dtype == DType::float32 ? speeds.float32_rate : speeds.float64_rate;
}

double rate_of(const Device& device, DType dtype) { return rate_of(speeds_of(device), dtype); }

/// The part of the particles that each device has room for.
std::vector<double> rooms_of(std::span<const ListedDevice> listed, const Demand& demand) {
  const double bytes = demand.bytes_per_particle * static_cast<double>(demand.particles + 1);
  std::vector<double> rooms;
  for (const ListedDevice& one : listed)
    rooms.push_back(static_cast<double>(one.device->memory().capacity()) / bytes);
  return rooms;
}

Quotas quotas_for(std::span<const ListedDevice> listed, const Demand& demand) {
  const bool is_pinned = listed[0].share > 0;
  Quotas quotas = {.most_parts = rooms_of(listed, demand),
                   .are_fixed = is_pinned || settings().repeatable};
  const double room = std::min(sum_of(quotas.most_parts), 1.0);
  for (double& most : quotas.most_parts) most = is_pinned ? 1 : most / room;
  std::vector<double> wishes;
  for (const auto& [device, share] : listed)
    wishes.push_back(is_pinned ? share : rate_of(*device, demand.dtype));
  quotas.follow(std::move(wishes));
  return quotas;
}

double seconds_on(std::span<const ListedDevice> listed, const Demand& demand) {
  if (sum_of(rooms_of(listed, demand)) < 1) return std::numeric_limits<double>::infinity();
  const Quotas quotas = quotas_for(listed, demand);
  double longest = 0;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    Demand share = demand;
    share.operations *= quotas.parts[i];
    longest = std::max(longest, share.seconds_on(*listed[i].device));
  }
  return listed.size() == 1 ? longest : longest * (1 + loss_in_team) + seconds_of_meetings;
}

/// One device, or the fastest few. If none seem to have room, all try.
std::span<const ListedDevice> best_of(Devices& able, const Demand& demand) {
  if (able[0].share > 0) return able;
  std::ranges::stable_sort(able, std::greater(), [&](const ListedDevice& one) {
    return rate_of(*one.device, demand.dtype);
  });
  const std::span<const ListedDevice> all = able;
  std::span<const ListedDevice> best = all;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const auto some : {all.subspan(i, 1), all.first(i + 1)}) {
      if (seconds_on(some, demand) < seconds_on(best, demand)) best = some;
    }
  }
  return best;
}

/// Stands for a job in reports.
class NamedJob final : public Task {
 public:
  explicit NamedJob(std::string_view name) : name_(name) {}

  std::string name() const override { return name_; }
  void run(const Launch& /*launch*/) const override { std::unreachable(); }

 private:
  std::string name_;
};

void report(Journal& journal, std::string_view name, std::span<Outcome> outcomes,
            const Cost& cost) {
  Step step = {.task = std::make_shared<NamedJob>(name), .uses = {}, .rows = 0, .cost = cost};
  Shares shares;
  for (Outcome& outcome : outcomes) {
    outcome.share.rows = {step.rows, step.rows + outcome.share.rows.size()};
    step.rows = outcome.share.rows.end;
    shares.push_back(outcome.share);
  }
  if (step.rows == 0) return;
  Fingerprint form;
  form.add(std::hash<std::string_view>()(name),
           std::bit_width(static_cast<std::size_t>(step.rows)));
  journal.add({&step, form.value(), shares}, outcomes);
}

}  // namespace

double Demand::seconds_at(const Speeds& speeds) const {
  return operations / rate_of(speeds, dtype) +
         launches * (speeds.launch_seconds + speeds.wait_seconds / 2);
}

double Demand::seconds_on(const Device& device) const { return seconds_at(speeds_of(device)); }

void Quotas::follow(std::vector<double> wishes) {
  parts.assign(wishes.size(), 0);
  // Each round fills the memories of some, and hands on what they cannot take.
  while (sum_of(parts) < 1 - 1e-9 && sum_of(wishes) > 0) {
    const double left = 1 - sum_of(parts);
    const double all = sum_of(wishes);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      parts[i] = std::min(parts[i] + left * wishes[i] / all, most_parts[i]);
      if (parts[i] == most_parts[i]) wishes[i] = 0;
    }
  }
}

Workforce::Workforce(const Demand& demand, const Task& task)
    : ranks_(Ranks::of_this_thread()), particles_(demand.particles), dtype_(demand.dtype) {
  const auto choose = [&](double share) {
    Demand own = demand;
    own.particles = std::llround(share * static_cast<double>(demand.particles));
    own.operations *= share;
    DeviceList& list = Queue::of_this_thread().devices();
    if (!list.is_prepared()) list.prepare_for(own.repeats * own.seconds_on(default_cpu()));
    Devices able = list.devices_for(task);
    const std::span<const ListedDevice> best = best_of(able, own);
    for (const ListedDevice& listed : best) devices_.push_back(listed.device);
    quotas_ = quotas_for(best, own);
    leading_speeds_ = speeds_of(*devices_[0]);
  };
  if (!ranks_) {
    choose(1);
    return;
  }
  ranks_->prepare([&] { choose(ranks_->terms().shares[ranks_->rank()]); });
  add_other_ranks();
}

void Workforce::add_other_ranks() {
  struct Member {
    std::size_t rank;
    double part;
    double most_part;
    Speeds speeds;
  };
  std::vector<Member> members;
  for (const auto [part, most] : std::views::zip(quotas_.parts, quotas_.most_parts))
    members.push_back({ranks_->rank(), part, most, leading_speeds_});
  members = ranks_->gather(fmt::format("the start of {} particles", particles_), members);
  quotas_ = {.most_parts = {}, .are_fixed = quotas_.are_fixed || ranks_->terms().are_pinned};
  for (const auto& [i, member] : std::views::enumerate(members)) {
    const double share = ranks_->terms().shares[member.rank];
    quotas_.parts.push_back(share * member.part);
    quotas_.most_parts.push_back(share * member.most_part);
    if (member.rank == members_of_ranks_.size()) members_of_ranks_.push_back({i, i});
    ++members_of_ranks_.back().end;
  }
  leading_speeds_ = members[0].speeds;
}

Range Workforce::rows_of(Index member) const {
  const auto start_of = [&](Index some) {
    if (some == std::ssize(quotas_.parts)) return particles_;
    const double before = sum_of({quotas_.parts.begin(), quotas_.parts.begin() + some});
    return std::min<Index>(std::llround(before * static_cast<double>(particles_)), particles_);
  };
  return {start_of(member), start_of(member + 1)};
}

Cuts Workforce::rows_of_ranks() const {
  Cuts rows;
  for (const auto [first, end] : members_of_ranks_)
    rows.push_back({rows_of(first).begin, rows_of(end - 1).end});
  return rows;
}

View Workforce::new_array(const Shape& shape, DType dtype) const {
  const Shape order = axis_order(shape.size());
  return ranks_ ? new_spanning_view(ranks_, shape, dtype, order, rows_of_ranks())
                : new_view(shape, dtype, order, "particles");
}

View Workforce::to_load(View array) const {
  if (ranks_ && spans_ranks(array)) {
    const View own = new_array(array.shape, array.dtype);
    record_copy(own, {std::exchange(array, own)});
  }
  settle(ranks_ ? held_here(array) : array);
  return array;
}

void Workforce::run(std::string_view name, FunctionRef<Index(Worker&)> job) const {
  const PostponeFork no_fork;
  Journal* journal = Queue::of_this_thread().journal();
  Team::Meeting meeting = members_of_ranks_.size() > 1
                              ? Team::Meeting(*ranks_, members_of_ranks_, name)
                              : Team::Meeting(std::vector<Range>(devices_.size()));
  std::vector<Outcome> outcomes(devices_.size());
  std::vector<Cost> costs(devices_.size());
  std::atomic_flag failed;
  std::exception_ptr first_error;  // the others only say that a member has left
  run_side_by_side(devices_.size(), [&](std::size_t seat) {
    Device& device = *devices_[seat];
    try {
      Team team(meeting, seat, device);
      Worker worker(device, team, dtype_);
      const Preparation before = Preparation::so_far();
      const auto moments = journal != nullptr ? std::make_shared<Moments>() : nullptr;
      if (moments) moments->start = device.now();
      const Index count = job(worker);
      if (moments) moments->end = device.now();
      device.memory().submit();
      costs[seat] = worker.cost();
      outcomes[seat] = {{&device, {0, count}},
                        team.bytes_received() + worker.bytes_fetched(),
                        Preparation::so_far() - before,
                        moments};
    } catch (...) {
      if (!failed.test_and_set()) first_error = std::current_exception();
      device.memory().examine();
      meeting.abandon();
    }
  });
  if (first_error && ranks_) ranks_->raise_on_all(first_error);
  if (first_error) std::rethrow_exception(first_error);
  if (journal == nullptr) return;
  Cost cost;
  for (const Cost& part : costs) cost += part;
  report(*journal, name, outcomes, cost);
}

}  // namespace abreast::detail
