find_package(CLI11 REQUIRED)

add_executable(abreast_cli
  demonstration.cpp devices.cpp eval.cpp main.cpp print_array.cpp
  formula/evaluate.cpp formula/functions.cpp formula/lexer.cpp formula/names.cpp formula/parse.cpp
  formula/value.cpp)
set_target_properties(abreast_cli PROPERTIES OUTPUT_NAME abreast)
target_include_directories(abreast_cli PRIVATE .)
target_link_libraries(abreast_cli PRIVATE
  abreast abreast_internal CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TARGET abreast_cuda)
  add_dependencies(abreast_cli abreast_cuda)
endif()
