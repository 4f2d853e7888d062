find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3>=3.3.9 fftw3f>=3.3.9)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
find_library(FFTW_THREADS fftw3_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)
find_library(FFTWF_THREADS fftw3f_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# For all code that sees the library's own headers.
add_library(abreast_internal INTERFACE)
target_include_directories(abreast_internal INTERFACE . ../include)
target_link_libraries(abreast_internal INTERFACE fmt::fmt Threads::Threads)

add_library(abreast SHARED
  support/disk_cache.cpp support/dtype.cpp support/file.cpp support/fork.cpp
  support/interpreter.cpp support/launcher.cpp support/layout.cpp support/preparation.cpp support/range.cpp
  support/settings.cpp support/time_inside.cpp support/units.cpp

  devices/batch.cpp devices/device.cpp devices/device_spec.cpp devices/gpu_parts.cpp devices/gpu_start.cpp
  devices/index_space.cpp devices/kernel.cpp devices/kernel_text.cpp devices/memory.cpp devices/opening.cpp
  devices/node_share.cpp devices/pipeline.cpp devices/pool.cpp devices/ranks.cpp devices/team.cpp
  devices/cpu/cpu_device.cpp devices/cpu/evaluator.cpp devices/cpu/host_compiler.cpp
  devices/cpu/hot_kernels.cpp devices/cpu/instruction_sets.cpp devices/cpu/limits.cpp
  devices/cpu/run_kernel.cpp devices/cpu/stretches.cpp devices/cpu/thread_pool.cpp
  devices/cuda/kernel_source.cpp devices/cuda/plugin.cpp
  devices/emu/emu_device.cpp

  schedule/attempt.cpp schedule/bundle.cpp schedule/calibration.cpp schedule/choice.cpp schedule/crew.cpp
  schedule/device_list.cpp schedule/execute.cpp schedule/experience.cpp schedule/footprint.cpp
  schedule/forecast.cpp schedule/handover.cpp schedule/index_order.cpp schedule/outlook.cpp
  schedule/placement.cpp schedule/room.cpp schedule/share_run.cpp schedule/splitting.cpp
  schedule/step.cpp schedule/storage.cpp schedule/streaming.cpp

  plan/assembler.cpp plan/batching.cpp plan/fusion.cpp plan/joining.cpp plan/lowering.cpp plan/plan.cpp
  plan/plan_cache.cpp plan/refining.cpp plan/roaming.cpp

  report/at_exit.cpp report/bound.cpp report/findings.cpp report/ledger.cpp report/summary.cpp
  report/table.cpp report/timeline.cpp report/trace.cpp

  graph/array.cpp graph/build.cpp graph/creation.cpp graph/data_check.cpp graph/elementwise.cpp
  graph/explain.cpp graph/exposure.cpp graph/indexing.cpp graph/joining.cpp graph/queue.cpp
  graph/reductions.cpp graph/run.cpp graph/runtime.cpp graph/seam.cpp graph/selection.cpp
  graph/sharing.cpp graph/stand_in.cpp graph/structs.cpp graph/taint.cpp graph/tape.cpp graph/timeit.cpp
  graph/tracked_storage.cpp graph/unstored.cpp graph/unwanted.cpp graph/views.cpp
  counting/compaction.cpp counting/histogram.cpp counting/nonzero.cpp
  cumulative/cumulative.cpp cumulative/scan.cpp cumulative/cuda/scan_call.cpp
  custom/custom_kernel.cpp custom/custom_task.cpp
  distributed/calls.cpp distributed/cuts.cpp distributed/join.cpp distributed/reductions.cpp
  distributed/rows.cpp distributed/spread.cpp
  fft/fft.cpp fft/fftw.cpp fft/frequencies.cpp fft/mirrored.cpp fft/roll.cpp fft/route.cpp
  fft/slabs.cpp fft/transform.cpp fft/cuda/route_call.cpp fft/cuda/route_source.cpp fft/cuda/tiling.cpp
  interp/errand.cpp interp/ferry.cpp interp/grid.cpp interp/interpolator.cpp interp/recipes.cpp
  interp/spline.cpp interp/table.cpp
  linalg/across_ranks.cpp linalg/matmul.cpp linalg/norm.cpp linalg/openblas.cpp linalg/regress.cpp linalg/solve.cpp linalg/tasks.cpp
  montecarlo/basis.cpp montecarlo/blocks.cpp montecarlo/bsde.cpp montecarlo/estimate.cpp
  montecarlo/generator.cpp montecarlo/loop_kernel.cpp montecarlo/model.cpp montecarlo/simulate.cpp
  montecarlo/step_draws.cpp montecarlo/stopping.cpp montecarlo/streams.cpp montecarlo/student.cpp
  searching/bracketed.cpp
  sorting/sort_task.cpp sorting/sorting.cpp
  io/npy.cpp io/npy_header.cpp io/parts.cpp io/table_layout.cpp io/text_reader.cpp io/text_table.cpp
  particles/division.cpp particles/domain.cpp particles/force.cpp particles/forces.cpp particles/gravity.cpp
  particles/halo.cpp particles/inputs.cpp particles/law.cpp particles/law_text.cpp particles/motion.cpp
  particles/neighbours.cpp particles/program.cpp particles/shard.cpp particles/system.cpp
  particles/traced_law.cpp particles/transfer.cpp particles/tree.cpp particles/user_law.cpp
  particles/worker.cpp particles/workforce.cpp
  particles/starts.cpp)
add_library(abreast::abreast ALIAS abreast)
if(NOT SKBUILD)  # a wheel cannot hold the links
  set_target_properties(abreast PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
target_compile_features(abreast INTERFACE cxx_std_20)  # the newest that nvcc takes
target_compile_definitions(abreast PRIVATE ABREAST_VERSION="${PROJECT_VERSION}")
target_include_directories(abreast
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(abreast PRIVATE $<BUILD_INTERFACE:abreast_internal> ${CMAKE_DL_LIBS}
  ${FFTW_THREADS} ${FFTWF_THREADS} PkgConfig::FFTW PkgConfig::OPENBLAS PkgConfig::SLEEF
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_options(abreast PRIVATE -fno-semantic-interposition)
# Worker threads run the library's code until the process ends, so it must never be unloaded.
target_link_options(abreast PRIVATE LINKER:-z,nodelete,-z,defs,-Bsymbolic-functions)

# The SIMD loops, once for each instruction set. Neither maths flag changes a result.
function(add_tile_loops set name)
  add_library(${set}_loops OBJECT devices/cpu/tile_loops.cpp interp/loops.cpp montecarlo/loops.cpp
    particles/loops.cpp)
  set(options -O3 -fno-math-errno -fno-trapping-math ${ARGN})
  list(JOIN options " " options_text)
  target_compile_definitions(${set}_loops PRIVATE
    ABREAST_LOOPS=${set}_loops ABREAST_LOOPS_NAME="${name}" ABREAST_LOOPS_OPTIONS="${options_text}"
    ABREAST_INTERPOLATION=${set}_interpolation ABREAST_RANDOM=${set}_random
    ABREAST_PARTICLES=${set}_particles kernels=${set}_kernels)
  target_compile_options(${set}_loops PRIVATE ${options})
  # When it threads jumps, GCC 16.2 concludes from `!(a + b > c)` that `a` is finite, but `b` may be NaN.
  target_compile_options(${set}_loops PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-thread-jumps>)
  target_link_libraries(${set}_loops PRIVATE abreast_internal PkgConfig::SLEEF)
  target_sources(abreast PRIVATE $<TARGET_OBJECTS:${set}_loops>)
endfunction()
set_source_files_properties(particles/loops.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
add_tile_loops(baseline "128-bit vectors")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_tile_loops(avx2 AVX2 -mavx2 -mfma)
  add_tile_loops(avx512 AVX-512 -mfma -mavx512f -mavx512vl -mavx512bw -mavx512dq
                 -mprefer-vector-width=512)
  # The linter need read them only once.
  set_target_properties(baseline_loops avx2_loops PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

include(../cmake/embed_headers.cmake)
embed_headers(kernel_headers.h
  ../include:abreast/elementwise.def .:kernels/numbers.h .:kernels/real_math.h
  .:kernels/arithmetic.h .:kernels/complex_math.h .:kernels/operations.h
  .:devices/cuda/traversals.h .:fft/cuda/butterflies.h .:fft/cuda/passes.h
  .:linalg/cuda/split_kernels.h .:kernels/scans.h .:cumulative/cuda/scan_kernel.h
  .:kernels/interpolation.h .:kernels/sort_keys.h .:sorting/cuda/merge_kernel.h
  .:kernels/random.h .:kernels/elimination.h
  .:particles/kernels/quad.h .:particles/kernels/rows.h .:particles/kernels/images.h
  .:particles/kernels/cells.h .:particles/kernels/laws.h .:particles/kernels/octree.h
  .:particles/kernels/multipoles.h .:particles/kernels/leapfrog.h .:particles/cpu/lanes.h
  .:particles/cpu/traversals.h .:particles/cuda/traversals.h)
# For this file alone, so that a compiler cache serves all others from any build folder.
set_source_files_properties(devices/cpu/host_compiler.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

if(MPI_CXX_FOUND)
  add_library(abreast_mpi MODULE distributed/mpi/transport.cpp)
  target_link_libraries(abreast_mpi PRIVATE abreast_internal MPI::MPI_CXX)
  target_link_options(abreast_mpi PRIVATE LINKER:-z,defs)
endif()

if(CUDAToolkit_FOUND)
  add_library(abreast_cuda_compiler OBJECT devices/cuda/compiler.cpp)
  target_include_directories(abreast_cuda_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(abreast_cuda_compiler PUBLIC abreast abreast_internal CUDA::nvrtc)

  add_library(abreast_cuda MODULE
    devices/cuda/cards.cpp devices/cuda/cuda_device.cpp devices/cuda/driver.cpp
    devices/cuda/launch_queue.cpp devices/cuda/staging.cpp
    counting/cuda/compaction.cpp custom/cuda/launch.cpp fft/cuda/cufft.cpp fft/cuda/routes.cpp
    linalg/cuda/cublas.cpp linalg/cuda/fit.cpp linalg/cuda/listed_products.cpp linalg/cuda/split_product.cpp
    cumulative/cuda/launch.cpp particles/cuda/launch.cpp sorting/cuda/merge_sort.cpp)
  target_link_libraries(abreast_cuda PRIVATE
    abreast_cuda_compiler CUDA::cuda_driver CUDA::cufft CUDA::cublas CUDA::cublasLt
    CUDA::cusolver)
  # The new tags let LD_LIBRARY_PATH pick another toolkit than the one that it was built with.
  target_link_options(abreast_cuda PRIVATE LINKER:-z,defs,--as-needed,--enable-new-dtags)

  foreach(name nvJitLink nvrtc cublasLt cublas cufft cusparse cusolver)
    file(REAL_PATH ${CUDA_${name}_LIBRARY} path)
    string(REGEX MATCH "lib${name}\\.so\\.[0-9]+" soname ${path})
    if(NOT soname)
      message(FATAL_ERROR "The name of ${path} does not tell the version of CUDA's ${name}.")
    endif()
    string(APPEND sonames "\"${soname}\",")
  endforeach()
endif()
set_source_files_properties(devices/cuda/plugin.cpp PROPERTIES
  COMPILE_DEFINITIONS "ABREAST_CUDA_LIBRARIES=${sonames}")
