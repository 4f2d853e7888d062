foreach(name heat nbody)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE abreast)
endforeach()
