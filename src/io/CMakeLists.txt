itk_module_config(io ITKExpat ITKGDCM ITKIOMeta ITKJPEG ITKMetaIO ITKNIFTI ITKNrrdIO ITKPNG ITKTIFF ITKZLIB)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_library(voxfilt_io STATIC
  bmp/bmp_encoder.cxx
  bmp/bmp_file.cxx
  codecs.cxx
  common/writing/deflate_piece.cxx
  common/workers.cxx
  common/formats.cxx
  common/writing/growing_file.cxx
  common/image.cxx
  common/input_bytes.cxx
  common/letters.cxx
  common/luminance.cxx
  common/writing/output_file.cxx
  common/writing/staging.cxx
  common/stored_voxels.cxx
  common/units.cxx
  common/value_maps.cxx
  common/writing/voxel_writer.cxx
  common/xml.cxx
  jpeg/jpeg_file.cxx
  losses.cxx
  metaimage/itk_reader.cxx
  metaimage/meta_fields.cxx
  metaimage/meta_file.cxx
  mrc/mrc_encoder.cxx
  mrc/mrc_file.cxx
  nifti/nifti_fields.cxx
  nifti/nifti_file.cxx
  nifti/nifti_header.cxx
  nifti/nifti_output.cxx
  nifti/nifti_terms.cxx
  nrrd/nrrd_encoder.cxx
  nrrd/nrrd_file.cxx
  nrrd/nrrd_header.cxx
  output_name.cxx
  png/png_chunks.cxx
  png/png_file.cxx
  raw/raw_file.cxx
  reader.cxx
  slices/numbered_name.cxx
  slices/slice_encoder.cxx
  slices/slice_folder.cxx
  text/markups_file.cxx
  text/point_columns.cxx
  text/points_file.cxx
  text/text_file.cxx
  text/text_matrix.cxx
  text/text_numbers.cxx
  text/text_table.cxx
  tiff/arrays.cxx
  tiff/handle.cxx
  tiff/imagej.cxx
  tiff/imagej_output.cxx
  tiff/layout.cxx
  tiff/metamorph.cxx
  tiff/ome.cxx
  tiff/ome_output.cxx
  tiff/pages.cxx
  tiff/tiff_encoder.cxx
  tiff/tiff_file.cxx
  tiff/tiff_origin.cxx
  tiff/tiff_output.cxx
  vtk/vtk_file.cxx
  writer.cxx)
voxfilt_compile_as_one(voxfilt_io)
target_include_directories(voxfilt_io PUBLIC ..)
target_include_directories(voxfilt_io SYSTEM PRIVATE ${io_INCLUDE_DIRS})
target_link_libraries(voxfilt_io PUBLIC voxfilt_core PRIVATE ${io_LIBRARIES} nlohmann_json::nlohmann_json Threads::Threads)

# Debian's libdeflate has no CMake package.
find_path(VOXFILT_DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(VOXFILT_DEFLATE_LIBRARY deflate REQUIRED)
target_include_directories(voxfilt_io SYSTEM PRIVATE ${VOXFILT_DEFLATE_INCLUDE_DIR})
target_link_libraries(voxfilt_io PRIVATE ${VOXFILT_DEFLATE_LIBRARY})

include(../../cmake/Dcmtk.cmake)
target_link_libraries(voxfilt_io PRIVATE voxfilt_dcmtk)
add_subdirectory(dicom)

# iconv is part of the C library, but a prefix such as conda's puts GNU libiconv's header before it.
find_library(VOXFILT_ICONV_LIBRARY iconv)
if(VOXFILT_ICONV_LIBRARY)
  target_link_libraries(voxfilt_io PRIVATE ${VOXFILT_ICONV_LIBRARY})
endif()

# An ITK that brings its own libtiff shows the headers only in its build tree.
find_path(VOXFILT_ITK_TIFF_DIR itk_tiff.h PATHS ${io_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT VOXFILT_ITK_TIFF_DIR)
  find_package(TIFF REQUIRED)
  target_link_libraries(voxfilt_io PRIVATE TIFF::TIFF)
endif()
