find_package(Qt6 REQUIRED COMPONENTS Test)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

espalier_library(support tests/support
  PUBLIC espalier_checks espalier_cpu espalier_exchange espalier_analysis espalier_sweep Qt6::Gui Qt6::Network Qt6::Test)
target_compile_definitions(espalier_support PUBLIC ESPALIER_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(espalier_support espalier-cli)

# Makes one program of the SOURCES. Each NAME_test.cpp among them is a test for ctest, which runs as PROGRAM NAME_test.
function(espalier_tests program)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK;PRECOMPILE" ${ARGN})
  add_executable(${program} ${ARG_SOURCES})
  set_target_properties(${program} PROPERTIES AUTOMOC ON UNITY_BUILD ON)
  target_link_libraries(${program} PRIVATE espalier_support ${ARG_LINK})
  if(ARG_PRECOMPILE)
    target_precompile_headers(${program} PRIVATE ${ESPALIER_COMMON_HEADERS} <QTest> ${ARG_PRECOMPILE})
  endif()
  # Tests do little work of their own, so optimising them costs more time than it saves.
  target_compile_options(${program} PRIVATE $<$<CONFIG:Release>:-O0>)
  # In a unity build, GCC takes the source files for headers.
  target_compile_options(${program} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  list(FILTER ARG_SOURCES INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${ARG_SOURCES})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME ${name} COMMAND ${program} ${name})
    get_filename_component(folder ${source} DIRECTORY)
    cmake_path(GET folder FILENAME folder)
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 LABELS ${folder}
      ENVIRONMENT "QT_QPA_PLATFORM=offscreen;XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
    if(CMAKE_CROSSCOMPILING)
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT QTEST_FUNCTION_TIMEOUT=1800000)
      set_tests_properties(${name} PROPERTIES TIMEOUT 1800)
    endif()
    if(NOT name STREQUAL hardware_test)
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CUDA_VISIBLE_DEVICES=)
    endif()
  endforeach()
endfunction()

add_library(failing_disk SHARED app/failing_disk.cpp)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(ui|gpu)/[^/]*$|allocation_test")
espalier_tests(core_tests SOURCES main.cpp ${sources} LINK hwy::hwy PRECOMPILE <QtCore>)
add_dependencies(core_tests failing_disk)
if(TARGET PkgConfig::OpenMpi)
  target_compile_definitions(core_tests PRIVATE ESPALIER_MPI)
endif()

# Apart, because it replaces malloc.
espalier_tests(allocation_tests SOURCES main.cpp cpu/allocation_test.cpp)

if(ESPALIER_WINDOW)
  file(GLOB sources CONFIGURE_DEPENDS ui/*.cpp)
  espalier_tests(ui_tests SOURCES ${sources} LINK espalier_ui_shell -Wl,--no-as-needed failing_disk PRECOMPILE <QtWidgets>)
  target_include_directories(ui_tests PRIVATE ${PROJECT_SOURCE_DIR})
endif()

if(ESPALIER_HAS_CUDA)
  # The CUDA backend once more, with AddressSanitizer, over a machine that is the host.
  espalier_library(gpu_fixture tests/gpu/fixture PUBLIC espalier_gpu_backend PRIVATE Qt6::Core blas PRECOMPILE <cstring>)
  file(GLOB sources CONFIGURE_DEPENDS ../gpu/lowering/*.cpp ../gpu/backend/*.cpp)
  target_sources(espalier_gpu_fixture PRIVATE ${sources})
  target_compile_definitions(espalier_gpu_fixture PRIVATE ESPALIER_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
  target_compile_options(espalier_gpu_fixture PRIVATE -fsanitize=address -O1 -g1)
  target_link_options(espalier_gpu_fixture PUBLIC -fsanitize=address)
  espalier_tests(gpu_host_tests SOURCES main.cpp gpu/host_run_test.cpp gpu/fallback_test.cpp
    gpu/feeding_test.cpp gpu/methods_choice_test.cpp LINK espalier_gpu_fixture espalier_gpu_nvrtc)
  target_include_directories(gpu_host_tests PRIVATE ${PROJECT_SOURCE_DIR})

  set(sources gpu/hardware_test.cpp gpu/module_test.cpp)
  if(ESPALIER_CUDNN_HEADERS)
    list(APPEND sources gpu/cudnn_test.cpp)
  endif()
  espalier_tests(gpu_module_tests SOURCES main.cpp ${sources} LINK espalier_gpu_cudnn)
  # Beside the programs, from where the module is found.
  set_target_properties(gpu_module_tests PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_definitions(gpu_module_tests PRIVATE
    ESPALIER_MODULE="$<TARGET_FILE:espalier-cuda>" ESPALIER_DRIVER="$<TARGET_FILE:CUDA::cuda_driver>")
  add_dependencies(gpu_module_tests espalier-cuda)
  # The cost starts the longest test first.
  set_tests_properties(host_run_test hardware_test PROPERTIES TIMEOUT 1200 COST 100)
  # Qt Test would stop one function after five minutes, and NVRTC can take that long on a busy machine.
  set_property(TEST host_run_test APPEND PROPERTY ENVIRONMENT QTEST_FUNCTION_TIMEOUT=1200000)
endif()

add_executable(peak_bench bench/peak.cpp)
target_link_libraries(peak_bench PRIVATE espalier_cpu hwy::hwy)
target_include_directories(peak_bench PRIVATE ${PROJECT_SOURCE_DIR})

add_executable(jobs_bench bench/jobs.cpp)
target_link_libraries(jobs_bench PRIVATE espalier_analysis espalier_train Qt6::Core)

if(ESPALIER_WINDOW)
  foreach(name builder designing opening watching)
    add_executable(${name}_bench bench/${name}.cpp)
    target_link_libraries(${name}_bench PRIVATE espalier_support espalier_ui_shell)
    target_include_directories(${name}_bench PRIVATE ${PROJECT_SOURCE_DIR})
  endforeach()
endif()

# Hands the engine's numbers to the Python tests.
add_executable(probe interop/probe.cpp)
target_link_libraries(probe PRIVATE espalier_checks espalier_train)

# Every build compiles the fuzz targets, so that they stay current. ./dev fuzz also links and runs them.
add_library(fuzz_targets OBJECT fuzz/fuzz.cpp)
target_link_libraries(fuzz_targets PUBLIC espalier_exchange Qt6::Gui)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
