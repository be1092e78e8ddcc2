add_executable(VoxfiltCliGTestDriver
  batch_test.cxx
  bench_test.cxx
  chain_test.cxx
  convolve_test.cxx
  demo_test.cxx
  filter_job_test.cxx
  filters_test.cxx
  outputs_test.cxx
  points_file_test.cxx
  program_test.cxx
  raw_test.cxx
  text_matrix_test.cxx
  track_outputs_test.cxx
  track_series_test.cxx
  track_test.cxx
  usage_test.cxx)
target_include_directories(VoxfiltCliGTestDriver PRIVATE . ../harness)
target_link_libraries(VoxfiltCliGTestDriver PRIVATE voxfilt_jobs voxfilt_reference GTest::gtest GTest::gtest_main)
voxfilt_compile_as_one(VoxfiltCliGTestDriver)
add_dependencies(VoxfiltCliGTestDriver voxfilt_cli voxfilt_demo)
gtest_discover_tests(VoxfiltCliGTestDriver DISCOVERY_MODE PRE_TEST)

voxfilt_python_test(FiltersShowProgress progress_test.py)
voxfilt_python_test(FiltersDrawPreviews preview_test.py)
voxfilt_python_test(MedianEqualsScipy scipy_median_test.py)
voxfilt_python_test(WindowsEqualScipy windows_test.py)
voxfilt_python_test(FiltersTakeMasksAndNans masks_test.py)
voxfilt_python_test(DerivativesEqualScipyAndSimpleItk derivatives_test.py)
voxfilt_python_test(SimilarityEqualsScikitImage similarity_test.py)
voxfilt_python_test(TrackFieldWarpsBack track_field_test.py)
voxfilt_python_test(TrackTakesMasks track_mask_test.py)
voxfilt_python_test(TrackGivesDetailsAndImages track_results_test.py)
voxfilt_python_test(TrackColoursPreviews track_colours_test.py)
voxfilt_python_test(TrackStrainOnShearedAxes sheared_strain_test.py $<TARGET_FILE:VoxfiltTracking>)
foreach(peer octave scipy skimage)
  voxfilt_python_test(ConvolutionAgreesWith.${peer} convolution_peers_test.py ${peer})
endforeach()
foreach(sample sample5 sample14 open_hole star)
  voxfilt_python_test(TrackFollowsDicChallenge.${sample} dic_challenge_test.py ${sample})
endforeach()
