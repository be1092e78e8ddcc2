add_library(voxfilt_reference STATIC block.c counting.c gauss_newton.c gaussian.c reference.c similarity.c spline.c
  track_reference.c)
target_include_directories(voxfilt_reference PUBLIC . ../include)
target_compile_features(voxfilt_reference PRIVATE c_std_11)
target_link_libraries(voxfilt_reference PRIVATE $<$<BOOL:${UNIX}>:m>)
