#include "linalg/fit.h"

#include "devices/cuda/cuda_device.h"

namespace abreast::detail {
namespace {

void run_fit(const Fit& fit, const Launch& launch) {
  Words words;
  for (const Argument& argument : launch.arguments)
    words.push_back(static_cast<Index>(argument.address()));
  for (const int axis : {2, 1}) words.push_back(launch.arguments[0].layout->shape[axis]);
  const CudaDevice::Turn turn(launch);
  turn.launch(turn.function(fit.name(), &Fit::source), {1, 1024}, words);
}

[[maybe_unused]] const bool registered = fit_runners.add(DeviceKind::cuda, run_fit);

}  // namespace
}  // namespace abreast::detail
