cmake_minimum_required(VERSION 3.22)
project(Espalier VERSION 0.1.0 LANGUAGES C CXX)

option(ESPALIER_WINDOW "Build the window as well as the command line" ON)
option(ESPALIER_TESTS "Build the tests" ON)
option(ESPALIER_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Setup.cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core)
if(ESPALIER_WINDOW)
  find_package(Qt6 REQUIRED COMPONENTS Widgets Svg PrintSupport)
endif()

add_subdirectory(core)
if(ESPALIER_WINDOW)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
if(ESPALIER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
