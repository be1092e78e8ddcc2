add_library(voxfilt_test_harness OBJECT filter.cxx harness.cxx image.cxx speckle.cxx tracker.cxx)
voxfilt_compile_as_one(voxfilt_test_harness)
target_compile_features(voxfilt_test_harness PUBLIC cxx_std_17)
target_include_directories(voxfilt_test_harness INTERFACE .)
target_link_libraries(voxfilt_test_harness PUBLIC
  voxfilt_reference GTest::gtest $<TARGET_NAME_IF_EXISTS:voxfilt_cuda_runtime>)

add_executable(VoxfiltCoreGTestDriver
  arguments_test.cxx bounds_test.cxx calls_test.cxx chain_test.cxx convolution_test.cxx
  convolution_zeros_test.cxx kernel_plans_test.cxx
  median_test.cxx ncc_outliers_test.cxx ncc_test.cxx networks_test.cxx numerics_test.cxx octave_test.cxx pieces_test.cxx
  plan_test.cxx
  track/arguments_test.cxx track/bounds_test.cxx track/calls_test.cxx track/checks_test.cxx track/details_test.cxx
  track/field_test.cxx track/grid_test.cxx track/mask_test.cxx track/motion_test.cxx track/numerics_test.cxx
  track/series_test.cxx track/statuses_test.cxx track/strain_test.cxx track/unaided_test.cxx
  workers_test.cxx)
voxfilt_compile_as_one(VoxfiltCoreGTestDriver)
target_link_libraries(VoxfiltCoreGTestDriver PRIVATE voxfilt_test_harness voxfilt_core voxfilt_networks GTest::gtest_main)
if(TARGET voxfilt_cuda_runtime)
  target_sources(VoxfiltCoreGTestDriver PRIVATE gpu_test.cxx)
endif()
gtest_discover_tests(VoxfiltCoreGTestDriver DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
