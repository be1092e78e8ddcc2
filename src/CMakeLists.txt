itk_module_add_library(Voxfilt itk/itkVoxEnums.cxx itk/itkVoxPlan.cxx)
target_link_libraries(Voxfilt PUBLIC voxfilt_core)
target_compile_features(Voxfilt PUBLIC cxx_std_17)
