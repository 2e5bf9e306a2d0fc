# Each folder may include only those above it.

# The engine needs no more than the standard library and header-only libraries.
if(ESPALIER_ENGINE_HEADERS)
  foreach(library fmt::fmt nlohmann_json::nlohmann_json)
    add_library(${library} INTERFACE IMPORTED)
    target_include_directories(${library} INTERFACE ${ESPALIER_ENGINE_HEADERS})
  endforeach()
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
else()
  find_package(fmt REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()
espalier_library(graph core/graph PUBLIC fmt::fmt)
espalier_library(layers core/layers PUBLIC espalier_graph)
espalier_library(runtime core/runtime PUBLIC espalier_graph PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(espalier_runtime PRIVATE ESPALIER_GPU_MODULE="${ESPALIER_GPU_MODULE}")
espalier_library(optim core/optim PUBLIC espalier_layers)
espalier_library(project core/project PUBLIC espalier_optim espalier_runtime nlohmann_json::nlohmann_json
  PRECOMPILE <nlohmann/json.hpp>)
espalier_library(steps core/steps PUBLIC espalier_project)

espalier_library(checks core/checks PUBLIC espalier_steps)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS checks/layers.json)
file(READ checks/layers.json rows)
file(CONFIGURE OUTPUT embedded/layers.json.inc CONTENT "R\"json(@rows@)json\"\n" @ONLY)
target_include_directories(espalier_checks PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

if(ESPALIER_ENGINE_HEADERS)
  return()
endif()

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui)
find_package(hwy REQUIRED)
find_package(Threads REQUIRED)
espalier_library(cpu core/cpu PUBLIC espalier_runtime PRIVATE hwy::hwy Threads::Threads)
target_compile_options(espalier_cpu PRIVATE $<$<CONFIG:Release>:-O3>)
target_compile_definitions(espalier_cpu PRIVATE HWY_DISABLED_TARGETS=HWY_SSSE3)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
# Debian's CMake file for libzip insists on its command-line tools.
find_library(ZIP_LIBRARY zip REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(TIFF 4.5 REQUIRED)
espalier_library(data core/data PUBLIC espalier_steps
  PRIVATE Qt6::Gui OpenMP::OpenMP_CXX HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB ${ZIP_LIBRARY}
  PRECOMPILE <nlohmann/json.hpp> <QRegularExpression> <QString>)

espalier_library(model core/model PUBLIC espalier_data PRIVATE espalier_cpu Qt6::Core HDF5::HDF5 ZLIB::ZLIB)
espalier_library(train core/train PUBLIC espalier_model PRIVATE Qt6::Core PRECOMPILE <nlohmann/json.hpp>)
espalier_library(analysis core/analysis PUBLIC espalier_model)
espalier_library(sweep core/sweep PUBLIC espalier_train PRIVATE Qt6::Core)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
espalier_library(exchange core/exchange PUBLIC espalier_train PRIVATE espalier_analysis Qt6::Core onnx onnx_proto
  PRECOMPILE <nlohmann/json.hpp> <onnx/onnx_pb.h>)
target_compile_definitions(espalier_exchange PRIVATE ESPALIER_VERSION="${PROJECT_VERSION}")
