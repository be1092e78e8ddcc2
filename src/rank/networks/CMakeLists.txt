# The median's networks: a library for plans and tests, and the generator that the build runs.
add_library(voxfilt_networks STATIC network.c ptx.c walk.c wiring.c)
target_include_directories(voxfilt_networks PUBLIC "${root}/src")

if(CMAKE_CROSSCOMPILING)
  find_program(VOXFILT_HOST_CC NAMES cc gcc clang NO_CMAKE_FIND_ROOT_PATH REQUIRED DOC "This machine's C compiler")
  set(generator "${CMAKE_CURRENT_BINARY_DIR}/voxfilt_emit_networks")
  add_custom_command(OUTPUT "${generator}"
    COMMAND "${VOXFILT_HOST_CC}" -std=c11 -O1 -I../.. emit.c network.c walk.c wiring.c -o "${generator}"
    DEPENDS emit.c compiled.h voxfilt_networks
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
else()
  set(generator voxfilt_emit_networks)
  add_executable(${generator} emit.c)
  target_link_libraries(${generator} PRIVATE voxfilt_networks)
  set_target_properties(${generator} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endif()

add_custom_command(OUTPUT cpu_networks.inc cuda_networks.inc
  COMMAND "${generator}" cpu_networks.inc cuda_networks.inc
  DEPENDS "${generator}")
add_custom_target(voxfilt_generate_networks DEPENDS cpu_networks.inc cuda_networks.inc)

add_library(voxfilt_generated_networks INTERFACE)
target_include_directories(voxfilt_generated_networks INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(voxfilt_generated_networks voxfilt_generate_networks)
