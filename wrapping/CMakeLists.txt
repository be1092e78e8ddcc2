itk_wrap_module(Voxfilt)
set(WRAPPER_SUBMODULE_ORDER itkVoxEnums itkVoxImageToImageFilter itkVoxMaskedFFTNormalizedCorrelationImageFilter
                            itkVoxTrackingFilterBase)
itk_auto_load_submodules()
itk_end_wrap_module()
