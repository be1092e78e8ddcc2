add_executable(VoxfiltCliGTestDriver
  batch_test.cxx
  bench_test.cxx
  convolve_test.cxx
  demo_test.cxx
  dicom_test.cxx
  filters_test.cxx
  formats_test.cxx
  inputs_test.cxx
  outputs_test.cxx
  points_file_test.cxx
  program_test.cxx
  raw_test.cxx
  text_matrix_test.cxx
  track_outputs_test.cxx
  track_series_test.cxx
  track_test.cxx
  usage_test.cxx)
target_include_directories(VoxfiltCliGTestDriver PRIVATE ../core ../../apps)
target_link_libraries(VoxfiltCliGTestDriver PRIVATE voxfilt_io voxfilt_reference GTest::gtest GTest::gtest_main)
voxfilt_compile_as_one(VoxfiltCliGTestDriver)
add_dependencies(VoxfiltCliGTestDriver voxfilt_cli voxfilt_demo)
gtest_discover_tests(VoxfiltCliGTestDriver DISCOVERY_MODE PRE_TEST)

# The system's Python comes first, since that is where a distribution puts SciPy.
find_program(VOXFILT_SCIPY_PYTHON python3 HINTS /usr/bin NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
if(VOXFILT_SCIPY_PYTHON)
  add_test(NAME MedianEqualsScipy
           COMMAND ${VOXFILT_SCIPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scipy_median_test.py $<TARGET_FILE:voxfilt_cli>)
  set_tests_properties(MedianEqualsScipy PROPERTIES SKIP_RETURN_CODE 77)
  foreach(peer simpleitk octave)
    add_test(NAME TrackWorksWith.${peer}
             COMMAND ${VOXFILT_SCIPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/track_peers_test.py
                     $<TARGET_FILE:voxfilt_cli> ${peer})
    set_tests_properties(TrackWorksWith.${peer} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  foreach(peer octave scipy skimage)
    add_test(NAME ConvolutionAgreesWith.${peer}
             COMMAND ${VOXFILT_SCIPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/convolution_peers_test.py
                     $<TARGET_FILE:voxfilt_cli> ${peer})
    set_tests_properties(ConvolutionAgreesWith.${peer} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  foreach(sample sample5 sample14)
    add_test(NAME TrackFollowsDicChallenge.${sample}
             COMMAND ${VOXFILT_SCIPY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/dic_challenge_test.py
                     $<TARGET_FILE:voxfilt_cli> ${sample})
    set_tests_properties(TrackFollowsDicChallenge.${sample} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
