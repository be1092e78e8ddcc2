# The three classes between a stock box filter and the Vox one. ITK's options reach two superclasses at most.
macro(voxfilt_wrap_bases_over stock)
  itk_wrap_include("itk${stock}.h")
  itk_wrap_class("itk::VoxWindowImageFilter" POINTER_WITH_2_SUPERCLASSES)
    foreach(d IN LISTS ITK_WRAP_IMAGE_DIMS)
      foreach(t IN LISTS WRAP_ITK_SCALAR)
        set(images "${ITKT_I${t}${d}}, ${ITKT_I${t}${d}}")
        itk_wrap_template("${ITKM_I${t}${d}}${ITKM_I${t}${d}}${stock}" "${images}, itk::${stock}< ${images} >")
      endforeach()
    endforeach()
  itk_end_wrap_class()
endmacro()

# A filter with a FlatStructuringElement, and its superclass.
macro(voxfilt_wrap_kernel_filter class)
  itk_wrap_include("itkFlatStructuringElement.h")
  itk_wrap_class("${class}" POINTER_WITH_SUPERCLASS)
    foreach(d IN LISTS ITK_WRAP_IMAGE_DIMS)
      foreach(t IN LISTS WRAP_ITK_SCALAR)
        itk_wrap_template("${ITKM_I${t}${d}}${ITKM_I${t}${d}}${ITKM_SE${d}}"
                          "${ITKT_I${t}${d}}, ${ITKT_I${t}${d}}, ${ITKT_SE${d}}")
      endforeach()
    endforeach()
  itk_end_wrap_class()
endmacro()

itk_wrap_module(Voxfilt)
set(WRAPPER_SUBMODULE_ORDER itkVoxEnums itkVoxChain itkVoxImageToImageFilter
                            itkVoxGaussianFamilyImageFilter itkVoxLocalSimilarityImageFilter
                            itkVoxMaskedFFTNormalizedCorrelationImageFilter)
set(WRAPPER_SWIG_LIBRARY_FILES "${CMAKE_CURRENT_SOURCE_DIR}/itkVoxExtensions.i")
itk_auto_load_submodules()
itk_end_wrap_module()

# The extension is part of the itk package, so it is built and installed away from libvoxfilt.
set_property(TARGET VoxfiltPython PROPERTY LIBRARY_OUTPUT_DIRECTORY "$<1:${ITK_PYTHON_PACKAGE_DIR}>")
set_property(TARGET VoxfiltPython APPEND PROPERTY INSTALL_RPATH "${CMAKE_INSTALL_FULL_LIBDIR}")
