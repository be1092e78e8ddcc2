# The CUDA executor, in C, and its kernels.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
file(GLOB_RECURSE host_code CONFIGURE_DEPENDS *.c)
list(FILTER host_code EXCLUDE REGEX "/absent\\.c$")
add_library(voxfilt_cuda OBJECT ${host_code} ${kernels})
add_library(voxfilt_cuda_runtime INTERFACE)
target_compile_definitions(voxfilt_cuda_runtime INTERFACE VOX_HAVE_CUDA)

if(VOXFILT_EMULATE_CUDA)
  add_subdirectory(../test/emulator emulator)
  set_source_files_properties(${kernels} PROPERTIES
    LANGUAGE CXX COMPILE_OPTIONS "-ffp-contract=off;-fno-strict-aliasing;-Wno-unknown-pragmas;-Wno-maybe-uninitialized")
  # A host compiler takes minutes to optimise the networks, or to instrument each of their steps.
  set_property(SOURCE rank/median_network.cu APPEND PROPERTY COMPILE_OPTIONS -O0 -fno-sanitize=undefined)
  target_link_libraries(voxfilt_cuda_runtime INTERFACE voxfilt_cuda_emulator)
  set(cufft_name $<TARGET_FILE_NAME:voxfilt_cuda_emulator>)
  set(cufft_folder $<TARGET_FILE_DIR:voxfilt_cuda_emulator>)
else()
  find_package(CUDAToolkit REQUIRED)
  # Multiply-adds are written out, so that every lane of an unrolled loop rounds alike.
  target_compile_options(voxfilt_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--prec-sqrt=false>")
  target_link_libraries(voxfilt_cuda_runtime INTERFACE CUDA::cudart_static)
  math(EXPR cufft_version "${CUDAToolkit_VERSION_MAJOR} - 1")
  set(cufft_name libcufft.so.${cufft_version})
  set(cufft_folder "${CUDAToolkit_LIBRARY_DIR}")
endif()
set_property(SOURCE runtime/transforms.c PROPERTY COMPILE_DEFINITIONS
  "VOX_CUFFT_NAME=\"${cufft_name}\"" "VOX_CUFFT_FOLDER=\"${cufft_folder}\"")

target_link_libraries(voxfilt_cuda PRIVATE voxfilt_core_settings voxfilt_cuda_runtime)
target_link_libraries(voxfilt_core PRIVATE $<BUILD_INTERFACE:voxfilt_cuda_runtime> ${CMAKE_DL_LIBS})
target_sources(voxfilt_core PRIVATE $<TARGET_OBJECTS:voxfilt_cuda>)
