#pragma once

#include <vector>

#include "plan/plan.h"

// Makes pipelines of neighbouring steps. Dead arrays must be marked as `last`.
namespace abreast::detail {

/// Joins the steps that a device may do in one launch, whatever their size: a carrier and its
/// riders, such as the three of `abs(fft2(p * x))`, and the steps of a small reduction. With
/// `expect_batches`, also those that then need a batch to be split.
void join_close_steps(std::vector<PlannedStep>& steps, const DeviceList& devices,
                      bool expect_batches);

/// Joins any steps that hand on large dead arrays row by row. A few rows at a time then go through
/// all of them.
void join_pipelines(std::vector<PlannedStep>& steps, const DeviceList& devices);

}  // namespace abreast::detail
