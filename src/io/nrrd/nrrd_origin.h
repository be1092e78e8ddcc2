// An NRRD's header in its own terms, which an NRRD output repeats.
#ifndef VOXFILT_IO_NRRD_ORIGIN_H
#define VOXFILT_IO_NRRD_ORIGIN_H

#include "voxfilt.h"

#include <NrrdIO.h>

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace voxfilt {

constexpr std::array<std::pair<vox_type, int>, 8> nrrd_types = {{{VOX_UINT8, nrrdTypeUChar},
                                                                 {VOX_INT8, nrrdTypeChar},
                                                                 {VOX_UINT16, nrrdTypeUShort},
                                                                 {VOX_INT16, nrrdTypeShort},
                                                                 {VOX_UINT32, nrrdTypeUInt},
                                                                 {VOX_INT32, nrrdTypeInt},
                                                                 {VOX_FLOAT32, nrrdTypeFloat},
                                                                 {VOX_FLOAT64, nrrdTypeDouble}}};

struct NrrdOrigin {
  struct Coordinate {
    // The image's axis along which it runs, and the millimetres or seconds in one of its units, with LPS's
    // sign.
    size_t ours;
    double scale = 1;
    std::string unit{};
  };
  struct FileAxis {
    // Empty for the channels.
    std::optional<size_t> ours;
    // Whether it has a direction in the space.
    bool spatial = true;
    int kind = nrrdKindDomain, centre = nrrdCenterUnknown;
    double thickness = NAN;
    std::string label{}, unit{};
    // Of an axis that is not spatial, in its own unit.
    double spacing = NAN, least = NAN, most = NAN;
  };

  int space = nrrdSpaceUnknown;
  std::vector<Coordinate> coordinates;
  // The fastest first.
  std::vector<FileAxis> axes;
  // A vector for each coordinate, or none.
  std::vector<std::vector<double>> measurement_frame;
  std::string content, sample_units;
  std::vector<std::string> comments;
};

} // namespace voxfilt

#endif
