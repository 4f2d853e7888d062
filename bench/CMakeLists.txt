find_package(PkgConfig REQUIRED)
pkg_check_modules(PEERS REQUIRED IMPORTED_TARGET fftw3 openblas)

add_executable(abreast_bench bandwidth.cpp harness.cpp library_jobs.cpp main.cpp plain_jobs.cpp
  streaming.cpp)
target_link_libraries(abreast_bench PRIVATE
  abreast abreast_internal nlohmann_json::nlohmann_json ${FFTW_THREADS} PkgConfig::PEERS)
