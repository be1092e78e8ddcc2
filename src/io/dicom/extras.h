// What a measurement needs beside the voxels, and only DICOM holds.
#ifndef VOXFILT_IO_DICOM_EXTRAS_H
#define VOXFILT_IO_DICOM_EXTRAS_H

#include "stack.h"

namespace voxfilt::dicom {

// Of a classic MR image, from wherever its maker keeps it. 0 for none.
double VendorBValue(const Attributes &data);
bool HasSuvFactors(const Attributes &data);

// `holder` has the sequence, and `plane` its file and rescale.
std::vector<ValueMapping> ReadMappings(const Attributes &holder, const Plane &plane);
// Those that stay true when a filter mixes the volume's slices: none unless all have the same straight lines.
std::vector<ValueMapping> SharedMappings(const Stack &stack, size_t volume);

std::vector<Extra> ExtrasOf(const Stack &stack);

} // namespace voxfilt::dicom

#endif
