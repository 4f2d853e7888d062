#pragma once

#include "devices/kernel.h"

namespace abreast::detail {

void run_kernel_on_cpu(const Kernel& kernel, const Launch& launch);

}  // namespace abreast::detail
