find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-serial>=1.10.7 hdf5>=1.10.7)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng>=1.6.22)

# Apart, for the tests.
add_library(abreast_bench_formats OBJECT
  bench/advice.cpp bench/html.cpp bench/json.cpp bench/plot.cpp bench/text.cpp bench/words.cpp)
target_include_directories(abreast_bench_formats PUBLIC .)
target_link_libraries(abreast_bench_formats PRIVATE abreast abreast_internal nlohmann_json::nlohmann_json)

add_executable(abreast_cli
  bench.cpp demonstration.cpp devices.cpp eval.cpp job.cpp main.cpp outputs.cpp particles.cpp print_array.cpp
  bench/jobs.cpp bench/measure.cpp
  particles/checkpoint.cpp particles/columns.cpp particles/digest.cpp particles/display.cpp particles/forces.cpp
  particles/gadget_input.cpp particles/hdf5_file.cpp particles/input.cpp particles/lammps_input.cpp
  particles/picture.cpp particles/problem.cpp particles/run_folder.cpp particles/scales.cpp
  particles/snapshot.cpp particles/timetable.cpp particles/xyz_input.cpp)
set_target_properties(abreast_cli PROPERTIES OUTPUT_NAME abreast)
target_link_libraries(abreast_cli PRIVATE
  abreast abreast_bench_formats abreast_internal CLI11::CLI11 nlohmann_json::nlohmann_json
  PkgConfig::HDF5 PkgConfig::PNG)
foreach(target abreast_bench_formats abreast_cli)
  compile_by_folders(${target})
  target_compile_options(${target} PRIVATE -O1)  # the library does the work, and this builds much sooner
endforeach()
foreach(plugin abreast_cuda abreast_mpi)
  if(TARGET ${plugin})
    add_dependencies(abreast_cli ${plugin})
  endif()
endforeach()
