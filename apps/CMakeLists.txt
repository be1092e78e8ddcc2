find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(../src/io io)

itk_module_config(filters ITKConvolution ITKSmoothing ITKImageFilterBase)
add_library(voxfilt_app INTERFACE)
target_include_directories(voxfilt_app INTERFACE .)
target_include_directories(voxfilt_app SYSTEM INTERFACE ${filters_INCLUDE_DIRS})
target_link_libraries(voxfilt_app INTERFACE voxfilt_io Voxfilt ${filters_LIBRARIES} CLI11::CLI11)

# The jobs, which the command line and the Slicer modules share.
file(GLOB_RECURSE jobs CONFIGURE_DEPENDS common/*.cxx jobs/*.cxx)
add_library(voxfilt_jobs STATIC ${jobs})
voxfilt_compile_as_one(voxfilt_jobs)
target_include_directories(voxfilt_jobs PUBLIC .)
target_link_libraries(voxfilt_jobs PUBLIC voxfilt_io Threads::Threads)

if(UNIX)
  add_subdirectory(slicer)
endif()

add_executable(voxfilt_cli
  bench/bench.cxx
  bench/itk_modes.cxx
  bench/speckle.cxx
  bench/spot_check.cxx
  bench/stock_filters.cxx
  bench/stock_median.cxx
  bench/tracking_check.cxx
  bench/tracking_workload.cxx
  bench/workload.cxx
  bench/workload_names.cxx
  cli/chain_steps.cxx
  cli/filter_commands.cxx
  cli/flags.cxx
  cli/info.cxx
  cli/main.cxx)
voxfilt_compile_as_one(voxfilt_cli)
set_target_properties(voxfilt_cli PROPERTIES OUTPUT_NAME voxfilt)
target_link_libraries(voxfilt_cli PRIVATE voxfilt_app voxfilt_jobs voxfilt_reference)
install(TARGETS voxfilt_cli)

if(VOXFILT_HAVE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_sources(voxfilt_cli PRIVATE bench/device_mode.cxx)
  target_compile_definitions(voxfilt_cli PRIVATE VOXFILT_HAVE_CUDA)
  target_link_libraries(voxfilt_cli PRIVATE CUDA::cudart_static)
endif()

add_executable(voxfilt_demo demo/comparison.cxx demo/main.cxx demo/phantom.cxx demo/picture.cxx)
voxfilt_compile_as_one(voxfilt_demo)
set_target_properties(voxfilt_demo PROPERTIES OUTPUT_NAME voxfilt-demo)
target_link_libraries(voxfilt_demo PRIVATE voxfilt_app)
