include(CMakePackageConfigHelpers)

# All paths in an install are relative, so that it can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(abreast_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(abreast abreast_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS abreast EXPORT abreast)
install(TARGETS abreast_cli)
install(DIRECTORY include/abreast TYPE INCLUDE)
if(TARGET abreast_cuda)
  # Not the link path: that holds the toolkit's stand-in for the driver.
  get_filename_component(cuda_libraries ${CUDA_cublas_LIBRARY} DIRECTORY)
  set_target_properties(abreast_cuda PROPERTIES INSTALL_RPATH "$ORIGIN;${cuda_libraries}")
  install(TARGETS abreast_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET abreast_mpi)
  set_target_properties(abreast_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS abreast_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/abreast)
install(EXPORT abreast NAMESPACE abreast:: FILE abreastConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(abreastConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/abreastConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/abreast.pc.in abreast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/abreast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
