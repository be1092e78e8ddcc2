#ifndef VOXFILT_APPS_PHANTOM_H
#define VOXFILT_APPS_PHANTOM_H

#include "io/common/image.h"

namespace voxfilt {

// A noisy CT of a head-like object, in Hounsfield units.
Image MakePhantom();

} // namespace voxfilt

#endif
