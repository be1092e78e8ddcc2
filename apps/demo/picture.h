#ifndef VOXFILT_APPS_PICTURE_H
#define VOXFILT_APPS_PICTURE_H

#include "common/slice.h"
#include "io/common/image.h"

namespace voxfilt {

// `volume` is dense.
Slice MiddleSlice(const vox_view &volume);

// Original, median and their difference above; mean, std and Gaussian below. The difference and the std have
// grey scales of their own.
Image ComposePicture(const Slice &original, const Slice &median, const Slice &mean, const Slice &deviation,
                     const Slice &gaussian);

} // namespace voxfilt

#endif
