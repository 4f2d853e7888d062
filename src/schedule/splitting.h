#pragma once

#include "schedule/forecast.h"

// Ways to cut some rows of a step among devices.
namespace abreast::detail {

using Weights = SmallVector<double, 8>;

/// In proportion to a weight for each device.
Shares divide(const Step& step, Range rows, const Devices& devices, const Weights& weights);

/// The splits that are worth weighing against each other. Some may have come out as one device.
SmallVector<Shares, 4> likely_splits(const Step& step, Range rows, const Devices& devices,
                                     const Forecast& forecast);

/// The split that the step's largest input has now. Empty if the host has all of it.
Shares split_of_data(const Step& step, Range rows, const Devices& devices);

}  // namespace abreast::detail
