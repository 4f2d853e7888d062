// Only GPUs meet each pair once, so no run on the CPU writes this kernel out.
#include "particles/cuda/traversals.h"
using namespace abreast::kernels;
extern "C" __global__ void light(const GoThroughMutual<float, GravityLaw<float, false>> work) { work.run(); }
extern "C" __global__ void heavy(const GoThroughMutual<double, GravityLaw<double, true>> work) { work.run(); }
