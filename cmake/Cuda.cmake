# Looks for the CUDA Toolkit, and sets ESPALIER_HAS_CUDA.

# From the programs' folder. The version is in the name, as a module fits only the program built with it.
set(ESPALIER_GPU_MODULE ../lib/espalier/cuda-${PROJECT_VERSION}.so)

if(ESPALIER_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(ESPALIER_CUDA AND CUDAToolkit_FOUND)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  # nvcc refuses a host compiler that is newer than itself, and enable_language() would then stop the build.
  set(trial ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_trial.cu)
  file(CONFIGURE OUTPUT ${trial} CONTENT "")
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  elseif(DEFINED ENV{CUDAHOSTCXX})
    set(host -ccbin $ENV{CUDAHOSTCXX})
  endif()
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CUDA_FLAGS} $ENV{CUDAFLAGS}")
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} ${host} ${flags} -std=c++20 -c ${trial} -o ${trial}.o
    RESULT_VARIABLE refused ERROR_VARIABLE why OUTPUT_QUIET)
  if(refused)
    set(lack "an nvcc that works with the host's compiler (set CMAKE_CUDA_HOST_COMPILER). It said:\n${why}")
  else()
    set(ESPALIER_HAS_CUDA ON)
  endif()
else()
  set(lack "the CUDA Toolkit 12 or later, with nvcc on the PATH")
endif()

if(ESPALIER_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code runs on later GPUs of its own major version, and the last entry's PTX on all later ones.
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90-real 100-real 120)
    else()
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it only from 3.25.2.
elseif(ESPALIER_ENGINE_HEADERS)
  message(FATAL_ERROR "The CUDA module needs ${lack}")
else()
  message(STATUS "Building without the CUDA module, which needs ${lack}")
endif()
