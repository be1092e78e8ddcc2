# An installed ITK has no ITKModuleExternal. This stands in for it, and for the macros that src/ and test/ call.

include(GenerateExportHeader)
include(GoogleTest)
option(BUILD_SHARED_LIBS "Build the ITK module as a shared library" ${ITK_BUILD_SHARED})

# conda-forge's libraries need its libstdc++, which may be newer than the compiler's.
link_directories("${ITK_INSTALL_PREFIX}/lib")
# CMake would add this itself, but not for an ITK inside the checkout, where ./dev puts one.
list(APPEND CMAKE_INSTALL_RPATH "${ITK_INSTALL_PREFIX}/lib")

macro(itk_module name)
  cmake_parse_arguments(ITK_MODULE_${name} "ENABLE_SHARED;EXCLUDE_FROM_DEFAULT" "DESCRIPTION"
                        "DEPENDS;COMPILE_DEPENDS;TEST_DEPENDS" ${ARGN})
endmacro()

function(itk_module_add_library name)
  add_library(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME itk${name}-${ITK_VERSION_MAJOR}.${ITK_VERSION_MINOR}
    SOVERSION 1
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)

  set(export_header "${PROJECT_BINARY_DIR}/include/${name}Export.h")
  generate_export_header(${name} EXPORT_FILE_NAME "${export_header}" EXPORT_MACRO_NAME ${name}_EXPORT)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_include_directories(${name} SYSTEM PUBLIC "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")

  itk_module_config(needed ${ITK_MODULE_${name}_DEPENDS} ${ITK_MODULE_${name}_COMPILE_DEPENDS})
  target_include_directories(${name} SYSTEM PUBLIC "$<BUILD_INTERFACE:${needed_INCLUDE_DIRS}>")
  foreach(module IN LISTS ITK_MODULE_${name}_DEPENDS)
    target_link_libraries(${name} PUBLIC ${${module}_LIBRARIES})
  endforeach()

  install(TARGETS ${name} EXPORT ${name}Targets)
  install(FILES "${export_header}" TYPE INCLUDE)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" TYPE INCLUDE)
endfunction()

macro(itk_module_test)
  set(Voxfilt-Test_LIBRARIES Voxfilt)
endmacro()

function(CreateGoogleTestDriver kit libraries sources)
  add_executable(${kit}GTestDriver ${sources})
  target_link_libraries(${kit}GTestDriver ${libraries} GTest::gtest GTest::gtest_main)
  gtest_discover_tests(${kit}GTestDriver DISCOVERY_MODE PRE_TEST)
endfunction()

include("${PROJECT_SOURCE_DIR}/itk-module.cmake")
add_subdirectory(src)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
