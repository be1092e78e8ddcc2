target_sources(voxfilt_io PRIVATE
  attributes.cxx
  derivation.cxx
  encoding.cxx
  encoding_choice.cxx
  image_class.cxx
  padding.cxx
  pixels.cxx
  placement.cxx
  series_writer.cxx
  sources.cxx
  vendors.cxx)
