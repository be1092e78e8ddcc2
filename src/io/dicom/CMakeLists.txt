target_sources(voxfilt_io PRIVATE
  attributes.cxx
  catalogue.cxx
  codec.cxx
  copies.cxx
  siemens/csa.cxx
  dcmtk.cxx
  decoder_log.cxx
  encoding.cxx
  extras.cxx
  file.cxx
  folder.cxx
  siemens/mosaic.cxx
  pixels.cxx
  planes.cxx
  series.cxx
  stack.cxx)
add_subdirectory(output)
