# The CUDA module, and a program that checks it. Each folder may include only those above it.

add_library(espalier_gpu_kernels INTERFACE)
espalier_view(view gpu_kernels gpu/kernels)
target_include_directories(espalier_gpu_kernels INTERFACE ${view})
target_link_libraries(espalier_gpu_kernels INTERFACE espalier_graph CUDA::toolkit)

espalier_library(gpu_lowering gpu/lowering PUBLIC espalier_gpu_kernels espalier_runtime)
espalier_library(gpu_backend gpu/backend PUBLIC espalier_gpu_lowering)
# By its file, since CMake's target for NVRTC would bring in the driver.
espalier_library(gpu_nvrtc gpu/nvrtc PUBLIC espalier_gpu_lowering PRIVATE $<TARGET_FILE:CUDA::nvrtc>)

find_path(ESPALIER_CUDNN_HEADERS cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(ESPALIER_CUDNN_HEADERS)
  espalier_library(gpu_cudnn gpu/cudnn PUBLIC espalier_gpu_lowering)
  target_include_directories(espalier_gpu_cudnn SYSTEM PUBLIC ${ESPALIER_CUDNN_HEADERS})
else()
  message(STATUS "Building the CUDA module without cuDNN, which needs the headers of cuDNN 9")
  espalier_library(gpu_cudnn gpu/no_cudnn PUBLIC espalier_gpu_lowering)
  espalier_view(view gpu_cudnn_header gpu/cudnn)
  target_include_directories(espalier_gpu_cudnn PUBLIC ${view})
endif()

file(GLOB sources CONFIGURE_DEPENDS cuda/*)
espalier_module(cuda ${sources})
espalier_view(view gpu_cuda gpu/cuda)
target_include_directories(espalier-cuda PRIVATE ${view})
target_link_libraries(espalier-cuda PRIVATE espalier_gpu_backend espalier_gpu_nvrtc espalier_gpu_cudnn CUDA::cublas CUDA::cuda_driver)
target_compile_options(espalier-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr -lineinfo>)
if(ESPALIER_WERROR)
  target_compile_options(espalier-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()

add_executable(espalier-gpu-check check/main.cpp)
target_link_libraries(espalier-gpu-check PRIVATE espalier_checks)
add_dependencies(espalier-gpu-check espalier-cuda)
