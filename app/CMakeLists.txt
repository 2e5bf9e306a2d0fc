find_package(CLI11 REQUIRED)
espalier_library(cli app/cli PUBLIC espalier_train espalier_exchange PRIVATE CLI11::CLI11)
target_compile_definitions(espalier_cli PRIVATE ESPALIER_VERSION="${PROJECT_VERSION}")

add_executable(espalier-cli espalier_cli.cpp)
target_link_libraries(espalier-cli PRIVATE espalier_cli)

if(ESPALIER_WINDOW)
  add_executable(espalier espalier.cpp)
  target_link_libraries(espalier PRIVATE espalier_ui)
  target_compile_definitions(espalier PRIVATE ESPALIER_VERSION="${PROJECT_VERSION}")
endif()
