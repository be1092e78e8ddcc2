// From stored values to those of the image.
#ifndef VOXFILT_IO_DICOM_PIXELS_H
#define VOXFILT_IO_DICOM_PIXELS_H

#include "io/effort.h"
#include "planes.h"

namespace voxfilt::dicom {

// The narrowest type that holds every value that the planes' bits and rescales allow.
vox_type ExactType(const Planes &planes);

// The planes have one grid, and are written one after another.
void ReadPixels(const Planes &planes, vox_type type, std::byte *data, const Effort &effort);

} // namespace voxfilt::dicom

#endif
