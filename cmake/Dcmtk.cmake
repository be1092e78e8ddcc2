# voxfilt_dcmtk: DCMTK's data layer.

find_path(VOXFILT_DCMTK_INCLUDE_DIR dcmtk/dcmdata/dcfilefo.h REQUIRED)
add_library(voxfilt_dcmtk INTERFACE)
target_include_directories(voxfilt_dcmtk SYSTEM INTERFACE "${VOXFILT_DCMTK_INCLUDE_DIR}")
foreach(part dcmdata oflog ofstd)
  find_library(VOXFILT_DCMTK_${part} ${part} REQUIRED)
  target_link_libraries(voxfilt_dcmtk INTERFACE "${VOXFILT_DCMTK_${part}}")
endforeach()
