# Looks for the CUDA Toolkit, and sets ESPALIER_HAS_CUDA.

# From the programs' folder. The version is in the name, as a module fits only the program built with it.
set(ESPALIER_GPU_MODULE ../lib/espalier/cuda-${PROJECT_VERSION}.so)

if(ESPALIER_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(ESPALIER_CUDA AND CUDAToolkit_FOUND)
  set(ESPALIER_HAS_CUDA ON)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real 90)
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake knows it only from 3.25.2.
elseif(ESPALIER_ENGINE_HEADERS)
  message(FATAL_ERROR "No CUDA Toolkit 12 or later was found. Put nvcc on the PATH.")
else()
  message(STATUS "Building without the CUDA module, which needs the CUDA Toolkit 12 or later")
endif()
