#include "schedule/outlook.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace abreast::detail {

Outlook::Outlook(Upcoming upcoming, const Devices& devices, std::uint32_t era) : devices_(devices) {
  const ByPlace zeros = ByPlace::filled(devices.size() + 1, 0);
  std::unordered_map<const Storage*, Preference> preferences;
  for (std::size_t i = 0; i < horizon && upcoming(i) != nullptr; ++i) {
    losses_.push_back(zeros);
    for (const Use& use : upcoming(i)->uses)
      preferences.try_emplace(use.storage, Preference{{}, zeros, i});
  }

  for (std::size_t i = losses_.size(); i-- > 0;) {
    const Step& step = *upcoming(i);
    const std::shared_ptr<Experience> experience = Experience::of(step, devices);
    const std::scoped_lock lock(*experience);
    const Destinations destinations(upcoming, i, experience->results_are_read());
    const Forecast forecast(step, devices, experience.get(), destinations, era);
    const auto move_seconds = [&](const Part& part) {
      return forecast.link_of(*devices.back().device).seconds(part.bytes.size());
    };

    const Parts parts = parts_of(step, {0, step.rows});
    Parts from_outside;
    for (const Part& part : parts) {
      const Preference& preference = preferences.at(part.storage);
      if (preference.bytes.overlaps(part.bytes))
        add_losses(part, preference, move_seconds(part), losses_[i]);
      if (part.read && preference.first_step == i) from_outside.push_back(part);
    }
    if (i == 0) break;

    ByPlace seconds = own_seconds(step, forecast, from_outside);
    for (std::size_t place = 0; place < seconds.size(); ++place)
      seconds[place] += losses_[i][place];
    const double least = std::ranges::min(seconds);
    for (const Part& part : parts) {
      Preference& preference = preferences.at(part.storage);
      if (part.bytes.contains(preference.bytes)) preference = {{}, zeros, preference.first_step};
      if (!part.read) continue;
      preference.bytes = preference.bytes.hull(part.bytes);
      for (std::size_t place = 0; place < seconds.size(); ++place) {
        const double loss = std::min(seconds[place] - least, move_seconds(part));
        preference.losses[place] = std::max(preference.losses[place], loss);
      }
    }
  }
}

Outlook::ByPlace Outlook::own_seconds(const Step& step, const Forecast& forecast,
                                      const Parts& from_outside) const {
  ByPlace seconds;
  double joint_rate = 0;
  for (const ListedDevice& listed : devices_) {
    double alone = forecast.with_inputs_at_hand(*listed.device);
    double in_a_split = alone;
    for (const Part& part : from_outside) {
      const double fetching = forecast.fetching(part, *listed.device);
      alone += fetching;
      if (part.storage->memories().size() <= 1) in_a_split += fetching;
    }
    const bool is_able = step.task->runs_on(listed.device->kind());
    seconds.push_back(is_able ? alone : std::numeric_limits<float>::max());
    if (is_able) joint_rate += 1 / in_a_split;
  }
  const Link& link = forecast.link_of(*devices_.back().device);
  const double gathering = link.seconds(static_cast<Index>(step.cost.bytes / 2));
  const double exchanging = step.cost.exchanged_bytes / link.bandwidth;
  const double gathered = std::ranges::min(seconds) + gathering;
  const bool splits = can_split(step) && step.task->rows_divide_work() && joint_rate > 0;
  seconds.push_back(splits
                        ? std::min(gathered, split_margin / joint_rate + split_seconds + exchanging)
                        : gathered);
  return seconds;
}

void Outlook::add_losses(const Part& part, const Preference& preference, double move_seconds,
                         ByPlace& losses) const {
  // An array that is only read also stays where it is.
  double most = move_seconds;
  for (std::size_t place = 0; place < devices_.size() && !part.written; ++place) {
    const Memory& memory = devices_[place].device->memory();
    if (part.storage->valid_bytes(memory, part.bytes) == part.bytes.size()) {
      most = std::min(most, preference.losses[place]);
    }
  }
  for (std::size_t place = 0; place < losses.size(); ++place) {
    losses[place] += std::min(preference.losses[place], most);
  }
}

}  // namespace abreast::detail
