add_library(voxfilt_cuda_emulator SHARED blocks.cxx cufft.cxx driver.cxx runtime.cxx)
set_target_properties(voxfilt_cuda_emulator PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(voxfilt_cuda_emulator PUBLIC .)
