# The C interface is part of the library itself.
target_sources(abreast PRIVATE
  arrays.cpp custom_kernel.cpp distributed.cpp interpolation.cpp keys.cpp montecarlo.cpp operations.cpp
  particles.cpp random.cpp reports.cpp runtime.cpp translation.cpp)
