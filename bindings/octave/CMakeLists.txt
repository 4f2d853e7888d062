# One front end for both interpreters. Each gets a folder for its path: build/octave, build/matlab.

set(sources
  mex/arithmetic.cpp mex/array.cpp mex/call.cpp mex/callback.cpp mex/classes.cpp mex/creating.cpp
  mex/elementwise.cpp mex/forces.cpp mex/indexing.cpp mex/interpolation.cpp mex/linalg.cpp
  mex/domain.cpp mex/main.cpp mex/montecarlo.cpp mex/motion.cpp mex/native.cpp mex/objects.cpp mex/options.cpp
  mex/ordering.cpp mex/querying.cpp mex/random.cpp mex/reducing.cpp mex/runtime.cpp
  mex/shaping.cpp mex/step.cpp mex/subscript.cpp mex/transforms.cpp)

function(copy_m_files from folder)
  file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${from} CONFIGURE_DEPENDS ${from}/*.m)
  foreach(file IN LISTS files)
    configure_file(${from}/${file} ${folder}/${file} COPYONLY)
  endforeach()
endfunction()

# `construct` makes an object of a struct. Octave lets any method call `class`, which is quicker.
function(write_class folder construct)
  copy_m_files(m ${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS methods.txt)
  file(STRINGS methods.txt rows REGEX "^[A-Za-z]")
  foreach(row IN LISTS rows)
    string(REGEX MATCH "^([^ ]+) +([^ ]+) *(.*)" row "${row}")
    set(name ${CMAKE_MATCH_1})
    set(help "${CMAKE_MATCH_3}")
    configure_file(templates/${CMAKE_MATCH_2}.m ${folder}/@abreast_array/${name}.m @ONLY)
  endforeach()
endfunction()

if(ABREAST_OCTAVE)
  find_program(MKOCTFILE mkoctfile REQUIRED)
  execute_process(COMMAND ${MKOCTFILE} -p OCTINCLUDEDIR OUTPUT_VARIABLE octave_headers
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(folder ${PROJECT_BINARY_DIR}/octave)
  write_class(${folder} class)
  copy_m_files(octave_only ${folder})
  # Octave 7 warns that they shadow its own, unless they lie where a constructor would.
  foreach(name rand randn)
    file(REMOVE ${folder}/+abreast/${name}.m)
    configure_file(m/+abreast/${name}.m ${folder}/+abreast/@${name}/${name}.m COPYONLY)
  endforeach()
  foreach(class double single logical)
    configure_file(templates/native_row.m ${folder}/@${class}/horzcat.m COPYONLY)
  endforeach()
  # As methods they come before the built-in functions, without a warning about shadowing them.
  foreach(name zeros ones eye nan NaN inf Inf true false rand randn randi)
    set(maker "builtin('${name}', ")
    if(name MATCHES "^rand")
      set(maker "abreast.${name}(")
    endif()
    configure_file(templates/on_gpu.m ${folder}/gpu_names/@double/${name}.m @ONLY)
  endforeach()

  add_library(octave_objects OBJECT ${sources})
  target_include_directories(octave_objects SYSTEM PRIVATE ${octave_headers})
  target_link_libraries(octave_objects PRIVATE abreast fmt::fmt)
  compile_by_folders(octave_objects)
  # The interpreter takes nine tenths of a call, so this only makes the build quicker.
  target_compile_options(octave_objects PRIVATE -O1)
  set_target_properties(octave_objects PROPERTIES CXX_VISIBILITY_PRESET hidden)

  # mkoctfile knows what its version of Octave needs. It hands its arguments to a shell.
  add_custom_command(OUTPUT ${folder}/abreast_mex.mex
    COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_CXX_COMPILER}\ -xc CXXLD=${CMAKE_CXX_COMPILER}
            ${MKOCTFILE} --mex -o abreast_mex.mex $<TARGET_OBJECTS:octave_objects>
            -L$<TARGET_FILE_DIR:abreast> -labreast -L$<TARGET_FILE_DIR:fmt::fmt> -lfmt
            "-Wl,-rpath,'$ORIGIN/lib:$ORIGIN/../lib'"
    WORKING_DIRECTORY ${folder}
    DEPENDS octave_objects $<TARGET_OBJECTS:octave_objects> abreast COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(octave_mex ALL DEPENDS ${folder}/abreast_mex.mex)

  string(TIMESTAMP date %Y-%m-%d UTC)
  configure_file(package/DESCRIPTION.in DESCRIPTION @ONLY)
  add_custom_target(octave_package
    COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dbuild=${PROJECT_BINARY_DIR}
            -Dlibdir=${CMAKE_INSTALL_LIBDIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/package/pack.cmake VERBATIM)
  add_dependencies(octave_package octave_mex abreast_cli)
endif()

if(ABREAST_MATLAB)
  find_package(Matlab REQUIRED)
  set(folder ${PROJECT_BINARY_DIR}/matlab)
  write_class(${folder} abreast_array)
  copy_m_files(matlab_only ${folder})
  matlab_add_mex(NAME matlab_mex OUTPUT_NAME abreast_mex SRC ${sources} LINK_TO abreast fmt::fmt R2017b)
  set_target_properties(matlab_mex PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
endif()
