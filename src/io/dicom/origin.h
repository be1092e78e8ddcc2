// Where each slice of an image that was read from DICOM came from.
#ifndef VOXFILT_IO_DICOM_ORIGIN_H
#define VOXFILT_IO_DICOM_ORIGIN_H

#include <array>
#include <filesystem>
#include <vector>

namespace voxfilt {

struct DicomPlane {
  std::filesystem::path file;
  // Counted from 0. In a mosaic it is the tile.
  size_t frame = 0;
  // Of the first pixel, in LPS millimetres. True also where the slices lie on no grid.
  std::array<double, 3> position{};
};

struct DicomOrigin {
  // In the order of memory: z runs fastest, then the volumes.
  std::vector<DicomPlane> planes;
  // Of one volume.
  size_t slices = 0;
  bool mosaic = false;
};

} // namespace voxfilt

#endif
