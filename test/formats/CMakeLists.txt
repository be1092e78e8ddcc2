target_sources(VoxfiltCliGTestDriver PRIVATE formats_test.cxx inputs_test.cxx streaming_test.cxx)

foreach(subject nifti nrrd metaimage mrc pictures colour tiff_layouts imagej slices types units metadata replacing
                compression damage real)
  voxfilt_python_test(FilesAgreeWithPeers.${subject} peers_test.py ${subject})
endforeach()
