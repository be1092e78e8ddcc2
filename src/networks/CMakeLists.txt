# The median's networks: a library for plans and tests, and the generator that the build runs.
add_library(voxfilt_networks STATIC network.c wiring.c)
target_include_directories(voxfilt_networks PUBLIC "${root}/src")

add_executable(voxfilt_emit_networks emit.c)
target_link_libraries(voxfilt_emit_networks PRIVATE voxfilt_networks)
set_target_properties(voxfilt_emit_networks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_command(OUTPUT cpu_networks.inc cuda_networks.inc
  COMMAND voxfilt_emit_networks cpu_networks.inc cuda_networks.inc
  DEPENDS voxfilt_emit_networks)
add_custom_target(voxfilt_generate_networks DEPENDS cpu_networks.inc cuda_networks.inc)

add_library(voxfilt_generated_networks INTERFACE)
target_include_directories(voxfilt_generated_networks INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(voxfilt_generated_networks voxfilt_generate_networks)
