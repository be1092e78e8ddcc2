itk_module_add_library(Voxfilt itk/itkVoxBridge.cxx itk/itkVoxChain.cxx itk/itkVoxEnums.cxx
  itk/itkVoxGrid.cxx itk/itkVoxKernel.cxx itk/itkVoxMask.cxx itk/itkVoxPlan.cxx itk/itkVoxTracker.cxx)
target_link_libraries(Voxfilt PUBLIC voxfilt_core)
# ITKConvolution names FFTW, which is GPL, among its dependencies. Nothing here calls it.
target_link_options(Voxfilt INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:--as-needed>")
target_compile_features(Voxfilt PUBLIC cxx_std_17)
add_subdirectory(factory)
