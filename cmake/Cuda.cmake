# Enables the CUDA language and sets VOXFILT_HAVE_CUDA, if the CUDA back end is wanted and can be built.
# Otherwise VOXFILT_WHY_NO_CUDA has the cause, which the library gives to whoever asks it for a GPU.

set(VOXFILT_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for wherever nvcc can build it")
set_property(CACHE VOXFILT_CUDA PROPERTY STRINGS AUTO ON OFF)
set(VOXFILT_HAVE_CUDA OFF)

# The compiler's first complaint, or else CMake's, as one line of plain text.
function(voxfilt_first_complaint log result)
  if(log MATCHES "(fatal +:|error: #error|error:)[ -]*([^\n]+)")
    set(log "${CMAKE_MATCH_2}")
  elseif(log MATCHES "(CMake Error)[^\n]*\n +([^\n]+)")
    set(log "${CMAKE_MATCH_2}")
  endif()
  string(REGEX REPLACE "[^-A-Za-z0-9_.,:/'()+!=]+" " " log "${log}")
  string(SUBSTRING "${log}" 0 300 log)
  set(${result} "${log}" PARENT_SCOPE)
endfunction()

# Sets `complaint` to why the compiler cannot build the back end, or to nothing. A success is remembered.
function(voxfilt_probe_cuda complaint)
  set(${complaint} "" PARENT_SCOPE)
  set(probed "for ${CMAKE_CUDA_ARCHITECTURES}")
  if(probed STREQUAL VOXFILT_CUDA_PROBED)
    return()
  endif()

  set(settings "")
  foreach(name CMAKE_CUDA_COMPILER CMAKE_CUDA_HOST_COMPILER CMAKE_CUDA_ARCHITECTURES CMAKE_CUDA_FLAGS CUDAToolkit_ROOT
               CMAKE_CXX_COMPILER CMAKE_MAKE_PROGRAM CMAKE_TOOLCHAIN_FILE CMAKE_PREFIX_PATH)
    if(NOT "${${name}}" STREQUAL "")
      string(APPEND settings "set(${name} [==[${${name}}]==] CACHE STRING \"\")\n")
    endif()
  endforeach()
  set(folder "${PROJECT_BINARY_DIR}/cuda_probe")
  file(REMOVE_RECURSE "${folder}")
  file(WRITE "${folder}/settings.cmake" "${settings}")
  execute_process(COMMAND "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cuda_probe" -B "${folder}"
                          -G "${CMAKE_GENERATOR}" -C "${folder}/settings.cmake"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE log)
  if(failed)
    file(WRITE "${folder}/errors.txt" "${log}")
    voxfilt_first_complaint("${log}" first)
    set(${complaint} "${first}" PARENT_SCOPE)
  else()
    set(VOXFILT_CUDA_PROBED "${probed}" CACHE INTERNAL "What the cached CUDA compiler is known to build")
  endif()
endfunction()

function(voxfilt_go_without_cuda level cause)
  if(NOT VOXFILT_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "VOXFILT_CUDA is on, but ${cause}")
  endif()
  message(${level} "Voxfilt: only the CPU back end is built, as ${cause}")
endfunction()

if(NOT VOXFILT_CUDA)
  set(VOXFILT_WHY_NO_CUDA "VOXFILT_CUDA was off")
  message(STATUS "Voxfilt: VOXFILT_CUDA is off, so only the CPU back end is built")
  return()
endif()

# Nothing of the compiler is cached until it works, so that a later run looks again.
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  find_program(voxfilt_nvcc nvcc PATHS "$ENV{CUDA_PATH}/bin" NO_CACHE)
  if(NOT voxfilt_nvcc)
    set(VOXFILT_WHY_NO_CUDA "no nvcc was found")
    voxfilt_go_without_cuda(STATUS "no nvcc was found. Put it on PATH, or set CUDACXX.")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER "${voxfilt_nvcc}")
endif()
if(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "CUDA architectures")
endif()

voxfilt_probe_cuda(voxfilt_complaint)
if(voxfilt_complaint)
  set(VOXFILT_WHY_NO_CUDA "nvcc could not build it (${voxfilt_complaint})")
  set(voxfilt_nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT voxfilt_nvcc)
    set(voxfilt_nvcc "$ENV{CUDACXX}")
  endif()
  string(CONCAT voxfilt_cause "${voxfilt_nvcc} cannot build the CUDA back end: ${voxfilt_complaint}\n"
         "Name another with CUDACXX, or change CUDAHOSTCXX or CMAKE_CUDA_ARCHITECTURES. "
         "All that it said is in ${PROJECT_BINARY_DIR}/cuda_probe/errors.txt.")
  voxfilt_go_without_cuda(WARNING "${voxfilt_cause}")
  return()
endif()

if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER "${CMAKE_CUDA_COMPILER}" CACHE FILEPATH "CUDA compiler")
endif()
set(CMAKE_CUDA_STANDARD 17)
enable_language(CXX)
enable_language(CUDA)
set(VOXFILT_HAVE_CUDA ON)
message(STATUS "Voxfilt: the CPU and CUDA back ends are built, the latter for ${CMAKE_CUDA_ARCHITECTURES}")
