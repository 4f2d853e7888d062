find_package(GTest 1.12 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter)

add_library(test_main OBJECT helpers.cpp main.cpp)
target_include_directories(test_main PUBLIC .)
target_link_libraries(test_main PUBLIC abreast abreast_internal ${CMAKE_DL_LIBS} GTest::gtest GTest::gmock)
target_compile_options(test_main PUBLIC -Og)  # builds much sooner

add_executable(array_tests
  arrays/c_interface_test.cpp arrays/custom_kernel_test.cpp arrays/eager.cpp arrays/elementwise_test.cpp arrays/fft_test.cpp
  arrays/gpu_test.cpp arrays/indexing_test.cpp arrays/interpolation_test.cpp
  arrays/laziness_test.cpp arrays/linalg_test.cpp
  arrays/loops_test.cpp arrays/memory_test.cpp arrays/montecarlo_test.cpp
  arrays/process_test.cpp arrays/random_programs_test.cpp
  arrays/reductions_test.cpp arrays/small_memory_test.cpp arrays/split_test.cpp
  arrays/views_test.cpp)
add_executable(core_tests
  core/balancing_test.cpp core/bench_advice_test.cpp core/devices_test.cpp core/faults_test.cpp
  core/ferry_test.cpp core/node_share_test.cpp core/npy_test.cpp core/random_test.cpp
  core/report_test.cpp core/schedule_test.cpp core/support_test.cpp)
compile_by_folders(array_tests)
compile_by_folders(core_tests)
target_link_libraries(array_tests PRIVATE test_main)
target_link_libraries(core_tests PRIVATE test_main abreast_bench_formats)

if(ABREAST_FORTRAN)
  find_package(OpenMP REQUIRED Fortran)
  add_executable(fortran_tests fortran/checks.f90 fortran/arrays.f90 fortran/interpolation.f90 fortran/montecarlo.f90
    fortran/particles.f90 fortran/domains.f90 fortran/main.f90)
  target_link_libraries(fortran_tests PRIVATE abreast::fortran OpenMP::OpenMP_Fortran)
  target_compile_options(fortran_tests PRIVATE -O1 -Wno-compare-reals)
endif()

set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
set(cache ABREAST_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)

file(STRINGS device_lists.txt lines REGEX "^[a-z]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS device_lists.txt)
foreach(line IN LISTS lines)
  separate_arguments(line)
  list(POP_FRONT line name)
  add_test(NAME arrays_on_${name} COMMAND array_tests --gtest_brief=1)
  set_tests_properties(arrays_on_${name} PROPERTIES ENVIRONMENT "${line};${cache}" SKIP_RETURN_CODE 77)
  if(ABREAST_PYTHON AND NOT name STREQUAL emu_staged)
    add_test(NAME python_on_${name} COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(python_on_${name} PROPERTIES
      ENVIRONMENT "${line};${cache};ABREAST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python" SKIP_RETURN_CODE 77)
  endif()
  if(ABREAST_FORTRAN)
    add_test(NAME fortran_on_${name} COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/fortran)
    set_tests_properties(fortran_on_${name} PROPERTIES
      ENVIRONMENT "${line};${cache};ABREAST_BUILD=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77)
  endif()
  if(ABREAST_OCTAVE AND name MATCHES "^(cpu|emu_pinned|gpu|gpu_parts_pinned)$")
    add_test(NAME octave_on_${name} COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/octave)
    set_tests_properties(octave_on_${name} PROPERTIES
      ENVIRONMENT "${line};${cache};ABREAST_BUILD=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77)
  endif()
endforeach()

add_test(NAME core COMMAND core_tests --gtest_brief=1)
set_tests_properties(core PROPERTIES ENVIRONMENT "ABREAST_DEVICES=cpu;${cache}")

add_test(NAME command COMMAND Python::Interpreter -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(command PROPERTIES ENVIRONMENT "ABREAST_BUILD=${PROJECT_BINARY_DIR};${cache}")

add_test(NAME install COMMAND Python::Interpreter -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/install)
set_tests_properties(install PROPERTIES ENVIRONMENT "ABREAST_BUILD=${PROJECT_BINARY_DIR};${cache}")

if(TARGET abreast_mpi AND ABREAST_PYTHON AND ABREAST_FORTRAN)
  add_executable(joined_cpp distributed/joined.cpp)
  target_link_libraries(joined_cpp PRIVATE abreast MPI::MPI_CXX)
  target_compile_options(joined_cpp PRIVATE -Og)
  add_executable(joined_fortran distributed/joined.f90)
  target_link_libraries(joined_fortran PRIVATE abreast::fortran)
  target_compile_options(joined_fortran PRIVATE -O1 -Wno-compare-reals)
  add_test(NAME ranks COMMAND Python::Interpreter -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR}/distributed)
  set_tests_properties(ranks PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "${cache};ABREAST_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()

if(TARGET abreast_cuda_compiler)
  add_executable(compile_kernels compile_kernels.cpp)
  target_link_libraries(compile_kernels PRIVATE abreast_cuda_compiler)
  add_test(NAME forget_kernels COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernels})
  add_test(NAME kernels_compile COMMAND compile_kernels ${kernels} 90 --novel)
  add_test(NAME listed_kernels_compile COMMAND compile_kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels 90)
  set_tests_properties(listed_kernels_compile PROPERTIES ENVIRONMENT ${cache})
  set_tests_properties(forget_kernels PROPERTIES FIXTURES_SETUP no_kernels)
  set_property(TEST arrays_on_cpu APPEND PROPERTY ENVIRONMENT ABREAST_DUMP_KERNELS=${kernels})
  set_tests_properties(arrays_on_cpu PROPERTIES FIXTURES_REQUIRED no_kernels FIXTURES_SETUP kernels)
  set_tests_properties(kernels_compile PROPERTIES FIXTURES_REQUIRED kernels ENVIRONMENT ${cache})
endif()
