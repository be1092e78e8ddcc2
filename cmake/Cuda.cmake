# Enables the CUDA language and sets VOXFILT_HAVE_CUDA, if the CUDA back end is wanted and can be built.

set(VOXFILT_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever nvcc is found")
set_property(CACHE VOXFILT_CUDA PROPERTY STRINGS AUTO ON OFF)
set(VOXFILT_HAVE_CUDA OFF)

if(NOT VOXFILT_CUDA)
  message(STATUS "Voxfilt: VOXFILT_CUDA is off, so only the CPU back end is built")
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE) # look again next time
  if(NOT VOXFILT_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "VOXFILT_CUDA is on, but no working nvcc was found. Put it on PATH, or set CUDACXX.")
  endif()
  message(STATUS "Voxfilt: no working nvcc was found, so only the CPU back end is built")
  return()
endif()

if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "CUDA architectures")
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CXX)
enable_language(CUDA)
set(VOXFILT_HAVE_CUDA ON)
message(STATUS "Voxfilt: the CPU and CUDA back ends are built, the latter for ${CMAKE_CUDA_ARCHITECTURES}")
