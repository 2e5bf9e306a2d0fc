# Compiler settings, and the function that declares one folder as one library.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# moc needs no other library to be built first, so both cores stay busy.
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Files that are compiled together instantiate their templates once, which halves the time of a build.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these inside std::string and std::variant, on correct code.
  list(APPEND warnings -Wno-restrict -Wno-maybe-uninitialized -Wno-free-nonheap-object
    -Wno-stringop-overflow -Wno-stringop-overread -Wno-array-bounds)
endif()
if(ESPALIER_WERROR)
  list(APPEND warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

find_program(MOLD mold)
if(MOLD AND NOT CMAKE_CROSSCOMPILING AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12.1)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-fuse-ld=mold>)
endif()

# The largest source files take about a gigabyte each to compile.
cmake_host_system_information(RESULT memory_mib QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR jobs "${memory_mib} / 1500")
if(jobs GREATER cores)
  set(jobs ${cores})
elseif(jobs LESS 1)
  set(jobs 1)
endif()
set(ESPALIER_JOBS ${jobs} CACHE STRING "Most compiler and linker processes at once (Ninja)")
set_property(GLOBAL PROPERTY JOB_POOLS capped=${ESPALIER_JOBS})
set(CMAKE_JOB_POOL_COMPILE capped)
set(CMAKE_JOB_POOL_LINK capped)

# Sets RESULT to an include path that holds a link to FOLDER alone. A file can thus include only the
# folders that its library lists, and an include that points the wrong way does not compile.
function(espalier_view result name folder)
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  set(${result} ${view} PARENT_SCOPE)
endfunction()

# Parsing these is most of the time that a short file takes to compile.
set(ESPALIER_COMMON_HEADERS <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
  <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

# Makes the library espalier_NAME from every source file under FOLDER. It shares the precompiled headers of the
# library that LIKE names, or of espalier_base, unless PRECOMPILE names more for it.
function(espalier_library name folder)
  cmake_parse_arguments(ARG "" "LIKE" "PUBLIC;PRIVATE;PRECOMPILE" ${ARGN})
  set(source ${PROJECT_SOURCE_DIR}/${folder})
  espalier_view(view ${name} ${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${source}/*.cpp ${source}/*.h)
  add_library(espalier_${name} STATIC ${files})
  set_target_properties(espalier_${name} PROPERTIES UNITY_BUILD ON)
  target_include_directories(espalier_${name} PUBLIC ${view})
  target_link_libraries(espalier_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(ARG_PRECOMPILE OR name STREQUAL base)
    target_precompile_headers(espalier_${name} PRIVATE ${ESPALIER_COMMON_HEADERS} ${ARG_PRECOMPILE})
  elseif(ARG_LIKE)
    target_precompile_headers(espalier_${name} REUSE_FROM ${ARG_LIKE})
  elseif(TARGET espalier_base)
    target_precompile_headers(espalier_${name} REUSE_FROM espalier_base)
  endif()
endfunction()

# The path from the programs' folder to a module that they load as they run. The version is in the name, as a
# module fits only the programs built with it.
function(espalier_module_path result name)
  set(${result} ../lib/espalier/${name}-${PROJECT_VERSION}.so PARENT_SCOPE)
endfunction()

# Makes the module espalier-NAME, which shows only its entry point.
function(espalier_module name)
  add_library(espalier-${name} MODULE ${ARGN})
  target_link_options(espalier-${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  set_target_properties(espalier-${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name}-${PROJECT_VERSION} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/espalier
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()
