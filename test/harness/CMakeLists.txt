add_library(voxfilt_test_harness OBJECT batch.cxx bell.cxx filter.cxx harness.cxx image.cxx neighbourhood.cxx
  speckle.cxx tracker.cxx)
voxfilt_compile_as_one(voxfilt_test_harness)
target_compile_features(voxfilt_test_harness PUBLIC cxx_std_17)
target_include_directories(voxfilt_test_harness INTERFACE .)
target_link_libraries(voxfilt_test_harness PUBLIC
  voxfilt_reference GTest::gtest $<TARGET_NAME_IF_EXISTS:voxfilt_cuda_runtime>)
