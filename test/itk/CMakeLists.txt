set(VoxfiltGTests
    itkVoxChainGTest.cxx
    itkVoxConvolutionGTest.cxx
    itkVoxCorrelationGTest.cxx
    itkVoxDerivativesGTest.cxx
    itkVoxDisplacementFieldGTest.cxx
    itkVoxMaskGTest.cxx
    itkVoxMedianGTest.cxx
    itkVoxMorphologyGTest.cxx
    itkVoxPipelineGTest.cxx
    itkVoxPixelTypesGTest.cxx
    itkVoxPointTrackingGTest.cxx
    itkVoxResultsGTest.cxx
    itkVoxSimilarityGTest.cxx
    itkVoxTrackingFeaturesGTest.cxx
    itkVoxTrackingPipelineGTest.cxx)
CreateGoogleTestDriver(Voxfilt "${Voxfilt-Test_LIBRARIES};voxfilt_reference" "${VoxfiltGTests}")
target_include_directories(VoxfiltGTestDriver PRIVATE ../harness)
voxfilt_compile_as_one(VoxfiltGTestDriver)

# The images are small, and optimising ITK's templates would take far longer than running them.
if(NOT MSVC)
  target_compile_options(VoxfiltGTestDriver PRIVATE -O0)
endif()
