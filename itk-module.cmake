itk_module(
  Voxfilt
  ENABLE_SHARED
  DEPENDS
  ITKCommon
  ITKConvolution
  ITKSmoothing
  COMPILE_DEPENDS
  ITKImageFilterBase
  TEST_DEPENDS
  ITKDisplacementField
  ITKFFT
  ITKGoogleTest
  ITKImageAdaptors
  ITKImageGrid
  EXCLUDE_FROM_DEFAULT
  DESCRIPTION
  "Fast neighbourhood filters for the CPU and for CUDA GPUs.")
