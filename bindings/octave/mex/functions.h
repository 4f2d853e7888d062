#pragma once

#include "call.h"

// MATLAB's functions by name, a group for each file.
namespace abreast::matlab {

/// Only these may be called inside `arrayfun`.
Functions elementwise_functions();

Functions creating_functions();
Functions domain_functions();
Functions force_functions();
Functions indexing_functions();
Functions interpolation_functions();
Functions linalg_functions();
Functions montecarlo_functions();
Functions motion_functions();
Functions ordering_functions();
Functions querying_functions();
Functions random_functions();
Functions reducing_functions();
Functions runtime_functions();
Functions shaping_functions();
Functions transform_functions();

}  // namespace abreast::matlab
