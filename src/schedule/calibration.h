#pragma once

#include <optional>
#include <string>

#include "abreast/dtype.h"
#include "devices/device.h"

// The speeds of each model of device are measured once, and kept in the user's cache.
namespace abreast::detail {

/// `described` with what was measured on this model, if it ever was.
std::optional<Speeds> stored_speeds(const std::string& model, Speeds described = {});

/// Gives a device its stored speeds, if there are any.
void recall_speeds(Device& device);

/// The same, after measuring them if there are none. That takes about a second.
void calibrate(Device& device);

/// Whether a calibration would serve later runs too.
bool calibration_is_kept();

/// Computes `c = a @ b` on square matrices. Nothing else reaches a device's peak rate.
using MatrixProduct = void (*)(Device& device, DType dtype, Index order, Location a, Location b,
                               Location c);
/// For the module that has one, as it loads.
bool offer_product_for_calibration(MatrixProduct product) noexcept;

}  // namespace abreast::detail
