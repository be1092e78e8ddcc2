// Siemens mosaics: the slices of a volume, tiled in one image.
#ifndef VOXFILT_IO_DICOM_MOSAIC_H
#define VOXFILT_IO_DICOM_MOSAIC_H

#include "io/dicom/planes.h"

namespace voxfilt::dicom {

bool IsMosaic(const Attributes &data);

// Throws if the private header does not say how many tiles there are, and which way they run.
Planes UnpackMosaic(const Attributes &data, const Plane &whole);

} // namespace voxfilt::dicom

#endif
