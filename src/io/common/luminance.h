#ifndef VOXFILT_IO_LUMINANCE_H
#define VOXFILT_IO_LUMINANCE_H

#include "image.h"

namespace voxfilt {

// The first three channels, weighted as by MATLAB's rgb2gray but not rounded.
Image Luminance(const Image &colour);

} // namespace voxfilt

#endif
