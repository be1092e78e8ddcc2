// From stored values to those of the image.
#ifndef VOXFILT_IO_DICOM_PIXELS_H
#define VOXFILT_IO_DICOM_PIXELS_H

#include "io/common/workers.h"
#include "planes.h"

namespace voxfilt::dicom {

// The narrowest type that holds every value that the planes' bits and rescales allow.
vox_type ExactType(const Planes &planes);

// Whether that is int32 only because 16 stored bits are shifted, as in many CTs, and a look at the pixels is
// cheap.
bool MayFitIn16Bits(const Planes &planes);
// For such planes, int16 if it holds the values that they have, else int32. Reads them.
vox_type MeasuredType(const Planes &planes, const Workers &workers);

// The range that grey planes' padding takes in an image of this type. Empty if they have none.
std::optional<Padding> JointPadding(const Planes &planes, vox_type type);
// Whether no other pixel has such a value. Reads them if the planes differ in their padding, or have a table.
bool HoldsOnlyPadding(const Planes &planes, vox_type type, const Padding &joint, const Workers &workers);

// One for each plane, the same for equal values however they are stored.
std::vector<size_t> HashValues(const Planes &planes);

// The planes have one grid, and are written one after another.
void ReadPixels(const Planes &planes, vox_type type, std::byte *data, const Workers &workers);
// The same with a byte for each pixel, which is 1 for padding and otherwise 0.
void ReadPaddingMap(const Planes &planes, std::byte *map, const Workers &workers);

} // namespace voxfilt::dicom

#endif
