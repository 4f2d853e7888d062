#include <fmt/format.h>

#include <complex>

#include "abreast/abreast.hpp"
#include "commands.h"
#include "support/fail.h"
#include "support/settings.h"

namespace abreast::cli {
namespace {

constexpr Index planes = 64;
constexpr Index side = 512;

void introduce_devices() {
  for (const DeviceInfo& device : devices()) {
    if (device.unusable.empty()) {
      fmt::print("  {}: {}\n", device.name, device.model);
    } else {
      fmt::print("  {} cannot be used: {}\n", device.name, device.unusable);
    }
  }
}

}  // namespace

void demonstrate() {
  fmt::print("The image of a star through a round lens, at {} settings of focus, {}x{} each.\n\n",
             planes, side, side);
  if (detail::settings().devices.empty()) introduce_devices();
  const auto scope = use(all_usable_devices());

  const Array line = linspace(-2, 2, side, DType::float32);
  const Array radius_squared = square(line) + square(line(Slice{}, newaxis));
  const Array pupil = radius_squared < 1;
  const Array defocus = linspace(0, 20, planes, DType::float32)(Slice{}, newaxis, newaxis);
  const Array waves = exp(std::complex<float>(0, 1) * defocus * radius_squared);
  wait(waves, pupil);

  const auto explanation = explain();
  const Array images = square(abs(fft::fft2(pupil * waves)));
  wait(images);
  fmt::print("\nabs(fft2(pupil * waves))**2\n\n{}\n", to_string(explanation.report()));

  // By Parseval's theorem, each image holds all the light that passed the lens.
  const Array light = sum(images, {1, 2}) / (sum(pupil) * side * side);
  const auto error = max(abs(light - 1)).item<double>();
  if (!(error < 1e-5))
    detail::fail(Error::Kind::device, "the images have lost {} of their light", error);
  fmt::print("Checked: each image holds all the light, to {:.0e}.\n", error);
  fmt::print("The brightest pixel falls to {:.1f}% as the star goes out of focus.\n",
             (100 * max(images[-1]) / max(images[0])).item<double>());
  fmt::print("For your own arrays, see: abreast eval --help\n");
}

}  // namespace abreast::cli
