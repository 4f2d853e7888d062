find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/abreast)
foreach(file __init__.py __main__.py)
  configure_file(abreast/${file} ${package}/${file} COPYONLY)
endforeach()

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  arguments.cpp array.cpp creation.cpp custom_kernel.cpp distributed.cpp dlpack.cpp elementwise.cpp indexing.cpp
  interpolation.cpp interpreter.cpp libraries.cpp module.cpp montecarlo.cpp numpy_arrays.cpp
  numpy_calls.cpp particles.cpp reductions.cpp reports.cpp runtime.cpp shapes.cpp)
compile_by_folders(_core)
target_link_libraries(_core PRIVATE abreast Python::NumPy)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(stubs ${package}/__init__.pyi ${package}/fft.pyi ${package}/linalg.pyi ${package}/particles.pyi
  ${package}/distributed.pyi ${package}/random.pyi)
nanobind_add_stub(stubs MODULE abreast RECURSIVE OUTPUT ${stubs} MARKER_FILE ${package}/py.typed
  OUTPUT_PATH ${package} PYTHON_PATH ${PROJECT_BINARY_DIR}/python
  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt DEPENDS _core abreast/__init__.py)

# A wheel's package folder is the prefix of an ordinary install.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION .)
  install(FILES abreast/__init__.py abreast/__main__.py ${stubs} ${package}/py.typed DESTINATION .)
endif()
