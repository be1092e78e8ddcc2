add_executable(VoxfiltCliGTestDriver
  batch_test.cxx
  bench_test.cxx
  demo_test.cxx
  dicom_test.cxx
  filters_test.cxx
  formats_test.cxx
  inputs_test.cxx
  outputs_test.cxx
  program_test.cxx
  raw_test.cxx
  usage_test.cxx)
target_include_directories(VoxfiltCliGTestDriver PRIVATE ../core ../../apps)
target_link_libraries(VoxfiltCliGTestDriver PRIVATE voxfilt_io voxfilt_reference GTest::gtest GTest::gtest_main)
add_dependencies(VoxfiltCliGTestDriver voxfilt_cli voxfilt_demo)
gtest_discover_tests(VoxfiltCliGTestDriver DISCOVERY_MODE PRE_TEST)
