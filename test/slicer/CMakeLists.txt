if(UNIX)
  voxfilt_python_test(SlicerModules modules_test.py "${PROJECT_BINARY_DIR}/slicer")
endif()
