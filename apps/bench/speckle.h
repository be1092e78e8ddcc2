#ifndef VOXFILT_APPS_SPECKLE_H
#define VOXFILT_APPS_SPECKLE_H

#include "io/common/image.h"

#include <array>

namespace voxfilt {

struct SpecklePair {
  Image reference, frame;
};

// Spots about 3 voxels across, in 12 bits or 8 for uint8, with 2 % of noise. In the frame they have moved by
// the shift, and by waves of under half a voxel that strain them by up to 1 %.
SpecklePair MakeSpecklePair(const ImageHeader &header, const std::array<double, 3> &shift, int threads);

} // namespace voxfilt

#endif
