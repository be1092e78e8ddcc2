#ifndef VOXFILT_APPS_PICTURE_H
#define VOXFILT_APPS_PICTURE_H

#include "io/image.h"

namespace voxfilt {

struct Slice {
  int64_t width = 0, height = 0;
  std::vector<float> values;
};

// `volume` is dense.
Slice MiddleSlice(const vox_view &volume);

// Original and mean above, std and Gaussian below. All but the std share one grey scale.
Image ComposePicture(const Slice &original, const Slice &mean, const Slice &deviation, const Slice &gaussian);

} // namespace voxfilt

#endif
