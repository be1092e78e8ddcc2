# These link the library's own objects, so that nothing is compiled twice.
get_target_property(core_sources voxfilt_core SOURCES)
set(core_parts ${core_sources})
list(FILTER core_parts INCLUDE REGEX TARGET_OBJECTS)
add_library(voxfilt_core_archive STATIC ${core_parts} $<TARGET_OBJECTS:voxfilt_core> $<TARGET_OBJECTS:voxfilt_networks>)
set_target_properties(voxfilt_core_archive PROPERTIES LINKER_LANGUAGE C)

# Renaming, unlike the linker's --wrap, leaves alone the calls that CUDA's runtime and GoogleTest make.
set(watched_core "${CMAKE_CURRENT_BINARY_DIR}/libwatched_core.a")
add_custom_command(OUTPUT "${watched_core}"
  COMMAND "${CMAKE_OBJCOPY}" "--redefine-syms=${CMAKE_CURRENT_SOURCE_DIR}/watched_symbols.txt"
          $<TARGET_FILE:voxfilt_core_archive> "${watched_core}"
  DEPENDS voxfilt_core_archive watched_symbols.txt VERBATIM)

add_library(voxfilt_robustness_tests OBJECT crowd.cxx jobs.cxx main.cxx resources.cxx
  crowded_test.cxx faults_test.cxx growth_test.cxx huge_test.cxx threads_test.cxx)
voxfilt_compile_as_one(voxfilt_robustness_tests)
target_link_libraries(voxfilt_robustness_tests PUBLIC voxfilt_test_harness)

find_package(Threads REQUIRED)
set(core_needs $<TARGET_NAME_IF_EXISTS:voxfilt_cuda_runtime> Threads::Threads ${CMAKE_DL_LIBS})
add_executable(VoxfiltRobustnessGTestDriver "${watched_core}")
target_link_libraries(VoxfiltRobustnessGTestDriver PRIVATE
  voxfilt_robustness_tests voxfilt_test_harness "${watched_core}" ${core_needs})
# Those that fill the GPU, or measure its free memory, must have it to themselves.
set(alone "CrowdedGpu.*:Growth.*/cuda*:Huge*")
gtest_discover_tests(VoxfiltRobustnessGTestDriver DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-${alone}")
gtest_discover_tests(VoxfiltRobustnessGTestDriver DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "${alone}"
  PROPERTIES RUN_SERIAL ON)

if(VOXFILT_SANITIZE)
  return()
endif()

# For ThreadSanitizer, the C files are compiled again, but not the kernels, which share nothing and take long.
# The linker takes from the archive only what is then missing.
add_executable(voxfilt_races EXCLUDE_FROM_ALL)
foreach(target voxfilt_core voxfilt_cuda)
  if(TARGET ${target})
    get_target_property(sources ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    list(FILTER sources INCLUDE REGEX "\\.c$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
      foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
        get_property(values SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
        set_property(SOURCE "${source}" PROPERTY ${property} ${values})
      endforeach()
      target_sources(voxfilt_races PRIVATE "${source}")
    endforeach()
  endif()
endforeach()
set_target_properties(voxfilt_races PROPERTIES OUTPUT_NAME voxfilt-races EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(voxfilt_races PRIVATE $<TARGET_PROPERTY:voxfilt_core,COMPILE_DEFINITIONS>)
target_compile_options(voxfilt_races PRIVATE -O1 -g1 -fsanitize=thread)
target_link_options(voxfilt_races PRIVATE -fsanitize=thread)
target_link_libraries(voxfilt_races PRIVATE
  voxfilt_core_settings voxfilt_robustness_tests voxfilt_test_harness voxfilt_core_archive ${core_needs})
