// The traversals of particles that the array tests do not write out. Only GPUs meet each pair once.
#include "particles/cuda/traversals.h"
using namespace abreast::kernels;
__global__ void light(const GoThroughMutual<float, GravityLaw<float, false>> work) { work.run(); }
__global__ void heavy(const GoThroughMutual<double, GravityLaw<double, true>> work) { work.run(); }
__global__ void tree(const GoThroughTree<float, GravityLaw<float, true>> work) { work.run(); }
__global__ void fluid(const GoThroughLists<float, FluidLaw<float>> work) { work.run(); }
