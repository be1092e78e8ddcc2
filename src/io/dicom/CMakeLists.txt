target_sources(voxfilt_io PRIVATE series.cxx slice.cxx)
