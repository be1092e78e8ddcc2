# Cuda.cmake configures this apart, since a compiler that fails in enable_language ends the whole run.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_STANDARD 17)
project(VoxfiltCudaProbe CXX)

# 12.1 brought kernel parameters past 4 KiB. Age comes first, as an old nvcc has other faults that it explains.
set(compiler "${CMAKE_CUDA_COMPILER}")
if(NOT compiler)
  separate_arguments(compiler NATIVE_COMMAND "$ENV{CUDACXX}")
endif()
execute_process(COMMAND ${compiler} --version OUTPUT_VARIABLE banner)
if(banner MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.1)
  message(FATAL_ERROR "it is version ${CMAKE_MATCH_1}, and 12.1 or later is needed")
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12.1 REQUIRED)
if(NOT TARGET CUDA::cudart_static)
  message(FATAL_ERROR "its toolkit lacks the static runtime, libcudart_static")
endif()

# An nvcc can accept a host compiler, and still fail on its standard library.
file(WRITE "${PROJECT_BINARY_DIR}/probe.cu"
     "#include <algorithm>\n#include <cmath>\n__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n")
try_compile(compiles "${PROJECT_BINARY_DIR}/probe" "${PROJECT_BINARY_DIR}/probe.cu" OUTPUT_VARIABLE log)
if(NOT compiles)
  message(FATAL_ERROR "${log}")
endif()
