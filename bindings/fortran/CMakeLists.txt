# Fortran 2008 has no templates, so what repeats for each type, rank and operation is generated.
include(generate.cmake)

set(sources abreast_c.f90 abreast_arrays.f90 abreast_operations.f90 abreast_interpolation.f90)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
list(APPEND sources abreast_holders.f90 abreast_searching.f90 abreast_random.f90 abreast_models.f90
                    abreast_montecarlo.f90 abreast_forces.f90 abreast_states.f90 abreast_motion.f90
                    abreast_pieces.f90 abreast_domains.f90 abreast_distributed.f90 abreast_runtime.f90 abreast.f90)

add_library(abreast_fortran STATIC ${sources})
add_library(abreast::fortran ALIAS abreast_fortran)
set(modules ${PROJECT_BINARY_DIR}/fortran)
set(installed_modules ${CMAKE_INSTALL_LIBDIR}/abreast/fortran)
set_target_properties(abreast_fortran PROPERTIES EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(abreast_fortran INTERFACE $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${installed_modules}>)
target_link_libraries(abreast_fortran PUBLIC abreast)
# Threads must not share its local arrays.
target_compile_options(abreast_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-frecursive -O2>)
# Later versions take this for the first edition of that standard, and warn of every constructor.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(abreast_fortran PRIVATE -std=f2008)
endif()

install(TARGETS abreast_fortran EXPORT abreast)
install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
install(FILES ${sources} DESTINATION ${CMAKE_INSTALL_DATADIR}/abreast/fortran)
configure_file(abreast-fortran.pc.in abreast-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/abreast-fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
