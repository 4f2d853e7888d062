#pragma once

#include <cstdint>
#include <optional>

#include "abreast/array.h"

/// Discrete Fourier transforms of any length, as in `numpy.fft`. The other axes are a batch.
/// float32 and complex64 stay in single precision; all other dtypes are transformed in double.
namespace abreast::fft {

/// Which direction is divided by the length; `ortho` divides both by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  std::optional<Index> n = std::nullopt;  ///< the signal's length: crops, or pads with zeros
  Index axis = -1;
  Norm norm = Norm::backward;
};

struct OptionsN {
  Shape s = {};    ///< the signal's length along each transformed axis
  Axes axes = {};  ///< by default the last two for `fft2`; the last `s.size()`, or all, for `fftn`
  Norm norm = Norm::backward;
};

Array fft(Array x, const Options& options = {});
Array ifft(Array x, const Options& options = {});
Array rfft(Array x, const Options& options = {});
Array irfft(Array x, const Options& options = {});

Array fft2(Array x, const OptionsN& options = {});
Array ifft2(Array x, const OptionsN& options = {});
Array rfft2(Array x, const OptionsN& options = {});
Array irfft2(Array x, const OptionsN& options = {});

Array fftn(Array x, const OptionsN& options = {});
Array ifftn(Array x, const OptionsN& options = {});
Array rfftn(Array x, const OptionsN& options = {});
Array irfftn(Array x, const OptionsN& options = {});

/// Moves frequency 0 to the middle, and back.
Array fftshift(Array x, const Axes& axes = {});
Array ifftshift(Array x, const Axes& axes = {});

/// The frequency of each element of `fft`'s or `rfft`'s result, for `n` samples that far apart.
Array fftfreq(Index n, double spacing = 1);
Array rfftfreq(Index n, double spacing = 1);

}  // namespace abreast::fft
