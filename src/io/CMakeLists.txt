itk_module_config(io ITKIOGDCM ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTIFF ITKGDCM ITKNIFTI ITKTIFF ITKZLIB)

add_library(voxfilt_io STATIC
  dicom_series.cxx
  dicom_slice.cxx
  formats.cxx
  image.cxx
  itk_file.cxx
  nifti_file.cxx
  reader.cxx
  staging.cxx
  tiff_file.cxx
  writer.cxx)
target_include_directories(voxfilt_io PUBLIC ..)
target_include_directories(voxfilt_io SYSTEM PRIVATE ${io_INCLUDE_DIRS})
target_link_libraries(voxfilt_io PUBLIC voxfilt_core PRIVATE ${io_LIBRARIES})
