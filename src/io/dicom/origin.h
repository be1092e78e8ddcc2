// Where each slice of an image that was read from DICOM came from.
#ifndef VOXFILT_IO_DICOM_ORIGIN_H
#define VOXFILT_IO_DICOM_ORIGIN_H

#include "io/common/image.h"

#include <filesystem>
#include <optional>

namespace voxfilt {

// A real-world value mapping, restated for the image's values in place of the stored ones.
struct ValueMapping {
  // The values that it maps.
  double lowest = 0, highest = 0;
  // Empty for a table.
  std::optional<Rescale> line;
};

struct DicomPlane {
  std::filesystem::path file;
  // Counted from 0. In a mosaic it is the tile.
  size_t frame = 0;
  // Of the first pixel, in LPS millimetres. True also where the slices lie on no grid.
  std::array<double, 3> position{};
  Rescale rescale{};
  // One for each that the file lists, or none if they do not outlast a filter.
  std::vector<ValueMapping> mappings{};
};

struct DicomOrigin {
  // In the order of memory: z runs fastest, then the volumes.
  std::vector<DicomPlane> planes;
  // Of one volume.
  size_t slices = 0;
  // Along z, as it was read.
  double spacing = 1;
  bool mosaic = false;
  bool loses_mappings = false;
};

} // namespace voxfilt

#endif
