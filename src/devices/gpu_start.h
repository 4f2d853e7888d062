#pragma once

// Opening all usable GPUs, once. One that cannot be used is reported on standard error.
namespace abreast::detail {

/// Also waits for a start that is under way.
void start_gpus();
void start_gpus_in_background();
bool all_gpus_started();

}  // namespace abreast::detail
