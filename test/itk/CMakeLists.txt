set(VoxfiltGTests
    itkVoxConvolutionGTest.cxx
    itkVoxCorrelationGTest.cxx
    itkVoxMedianGTest.cxx
    itkVoxPipelineGTest.cxx
    itkVoxPixelTypesGTest.cxx
    itkVoxResultsGTest.cxx)
CreateGoogleTestDriver(Voxfilt "${Voxfilt-Test_LIBRARIES};voxfilt_reference" "${VoxfiltGTests}")
target_include_directories(VoxfiltGTestDriver PRIVATE ../core)

# As one translation unit, ITK's headers are parsed and its classes instantiated once, in half the time.
set_target_properties(VoxfiltGTestDriver PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# The images are small, and optimising ITK's templates would take far longer than running them.
if(NOT MSVC)
  target_compile_options(VoxfiltGTestDriver PRIVATE -O0)
endif()
