find_package(Qt6 REQUIRED COMPONENTS Test)

# The table of cases needs the engine alone, so that any backend can be checked against it.
espalier_library(cases tests/cases PUBLIC espalier_project)
target_compile_definitions(espalier_cases PRIVATE ESPALIER_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")

espalier_library(support tests/support PUBLIC espalier_cases espalier_cpu espalier_train Qt6::Test)
target_compile_definitions(espalier_support PUBLIC ESPALIER_SOURCE="${PROJECT_SOURCE_DIR}")
target_precompile_headers(espalier_support PRIVATE <QtCore> <QTest> <filesystem> <fmt/core.h>)

# Each FOLDER/NAME_test.cpp is one program.
file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
if(NOT ESPALIER_WINDOW)
  list(FILTER sources EXCLUDE REGEX "/ui/[^/]*$")
endif()
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES AUTOMOC ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE espalier_support)
  if(source MATCHES "/ui/[^/]*$")
    target_link_libraries(${name} PRIVATE espalier_ui)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  else()
    target_precompile_headers(${name} REUSE_FROM espalier_support)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "QT_QPA_PLATFORM=offscreen")
endforeach()

find_package(hwy REQUIRED)
target_link_libraries(agreement_test PRIVATE hwy::hwy)
set_target_properties(agreement_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
add_dependencies(command_line_test espalier-cli)

# Hands the engine's numbers to the Python tests.
add_executable(probe interop/probe.cpp)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(probe PRIVATE espalier_cases espalier_train)
