# Each folder may include only those above it.

espalier_library(system core/system PUBLIC fmt::fmt PRIVATE ${CMAKE_DL_LIBS})
espalier_library(base core/base PUBLIC espalier_system nlohmann_json::nlohmann_json Threads::Threads)
espalier_library(graph core/graph PUBLIC espalier_base)
espalier_library(inputs core/inputs PUBLIC espalier_graph)

espalier_library(tasks core/tasks PUBLIC espalier_inputs)
file(GLOB definitions CONFIGURE_DEPENDS tasks/definitions/*.cpp)
foreach(definition ${definitions})
  get_filename_component(task ${definition} NAME_WE)
  string(APPEND task_declarations "const Task& ${task}Task();\n")
  string(APPEND task_addresses "&${task}Task(), ")
endforeach()
configure_file(tasks/catalogue.cpp.in task_catalogue.cpp @ONLY)
target_sources(espalier_tasks PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/task_catalogue.cpp)

espalier_library(layers core/layers PUBLIC espalier_tasks)
espalier_library(runtime core/runtime PUBLIC espalier_graph)
target_compile_definitions(espalier_runtime PRIVATE ESPALIER_GPU_MODULE="${ESPALIER_GPU_MODULE}")
espalier_library(optim core/optim PUBLIC espalier_layers)
espalier_library(project core/project PUBLIC espalier_optim espalier_runtime)
espalier_library(samples core/samples PUBLIC espalier_project)
espalier_library(steps core/steps PUBLIC espalier_samples)
espalier_library(embedded core/embedded PUBLIC espalier_project)

espalier_library(checks core/checks PUBLIC espalier_steps)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS checks/layers.json)
file(READ checks/layers.json rows)
file(CONFIGURE OUTPUT embedded/layers.json.inc CONTENT "R\"json(@rows@)json\"\n" @ONLY)
target_include_directories(espalier_checks PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

if(ESPALIER_ENGINE_HEADERS)
  return()
endif()

espalier_library(cpu core/cpu PUBLIC espalier_runtime PRIVATE hwy::hwy PRECOMPILE <bit>)
# Highway needs the optimiser in every build, for its immediate operands.
target_compile_options(espalier_cpu PRIVATE $<IF:$<CONFIG:Release>,-O3,-O1>)
# Each further instruction set would cost a compilation of all kernels. Those of SVE have no vectors in arrays.
# Highway's emulated vectors divide by zero to give 0, so the last resort is its scalars.
target_compile_definitions(espalier_cpu PUBLIC HWY_BROKEN_EMU128=1
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_SCALAR))")
# Highway marks its NEON code as needing this, and std::array could not hold its vectors otherwise. No kernel uses it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  target_compile_options(espalier_cpu PRIVATE -march=armv8-a+crypto)
endif()
# Highway's files include themselves, once for each instruction set.
file(GLOB_RECURSE kernels cpu/simd/*.cpp)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

espalier_library(data core/data PUBLIC espalier_steps
  PRIVATE Qt6::Gui HDF5::HDF5 TIFF::TIFF ZLIB::ZLIB ${DEFLATE_LIBRARY} ${ZIP_LIBRARY} ${SNDFILE_LIBRARY} ${SAMPLERATE_LIBRARY}
  PRECOMPILE <QRegularExpression> <QString>)
# GCC vectorises their loops over pixels only at -O3.
set_source_files_properties(data/images/picture.cpp data/images/picture_store.cpp data/images/resizing.cpp
  data/scenes/crops.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

espalier_library(model core/model PUBLIC espalier_data PRIVATE espalier_cpu Qt6::Core HDF5::HDF5 ${DEFLATE_LIBRARY})

espalier_library(pretrained core/pretrained PUBLIC espalier_model PRIVATE Qt6::Network)
file(GLOB descriptions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/pretrained/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptions})
foreach(description ${descriptions})
  get_filename_component(name ${description} NAME_WE)
  file(READ ${description} text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/pretrained.inc CONTENT "@entries@" @ONLY)
target_include_directories(espalier_pretrained PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

espalier_library(analysis core/analysis PUBLIC espalier_model PRIVATE Qt6::Core Eigen3::Eigen)
# Eigen is slow to compile, and this file seldom changes.
set_source_files_properties(analysis/matrices.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(XGBOOST_LIBRARY)
  target_link_libraries(espalier_analysis PRIVATE ${XGBOOST_LIBRARY})
  target_compile_definitions(espalier_analysis PRIVATE ESPALIER_XGBOOST)
endif()
espalier_library(train core/train PUBLIC espalier_analysis espalier_embedded espalier_pretrained PRIVATE Qt6::Core ${DEFLATE_LIBRARY})
espalier_library(sweep core/sweep PUBLIC espalier_train PRIVATE Qt6::Core)

espalier_library(exchange core/exchange PUBLIC espalier_train PRIVATE Qt6::Core ONNX::onnx ONNX::onnx_proto
  PRECOMPILE <onnx/onnx_pb.h>)
target_compile_definitions(espalier_exchange PRIVATE ESPALIER_VERSION="${PROJECT_VERSION}")
