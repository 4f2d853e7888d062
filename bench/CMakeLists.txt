find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET fftw3 openblas)

add_executable(abreast_bench bandwidth.cpp harness.cpp library_jobs.cpp main.cpp plain_jobs.cpp
  streaming.cpp)
target_link_libraries(abreast_bench PRIVATE
  abreast abreast_internal nlohmann_json::nlohmann_json ${FFTW_THREADS} PkgConfig::PEERS)
compile_by_folders(abreast_bench)

if(ABREAST_FORTRAN AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  find_package(OpenMP REQUIRED Fortran)
  add_executable(abreast_threads threads.f90 plain_interpolation.f90 own_launches.cpp)
  target_link_libraries(abreast_threads PRIVATE
    abreast::fortran abreast_cuda_compiler CUDA::cudart_static OpenMP::OpenMP_Fortran)
endif()
