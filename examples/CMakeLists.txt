cmake_minimum_required(VERSION 3.22)
project(VoxfiltExamples C CXX)

find_package(Voxfilt REQUIRED COMPONENTS Core OPTIONAL_COMPONENTS Voxfilt)

add_executable(blur blur.c)
target_link_libraries(blur PRIVATE Voxfilt::Core)

if(TARGET Voxfilt::Voxfilt)
  add_executable(local_statistics local_statistics.cxx)
  target_link_libraries(local_statistics PRIVATE Voxfilt::Voxfilt)
else()
  message(STATUS "Only the C example is built. ${Voxfilt_NOT_FOUND_MESSAGE}")
endif()
